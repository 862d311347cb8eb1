"""Over random designs and histories, the methods text says what happened and nothing else.

INTERCODER_HISTORIES=200 tries more histories.
"""

import os
import re
from collections import Counter

import pytest

from support.expected_methods import (
    adjudication,
    alpha,
    coders,
    edits,
    estimates,
    look_at,
    material,
    model,
    sampling,
    shown,
    training,
    validation,
)
from support.fieldwork import OPTIONS, Fieldwork

# The first three, from the seed 2 on, reach every kind of sentence that twelve do.
HISTORIES = int(os.environ.get("INTERCODER_HISTORIES", 3))


def plain(sentence):
    """Singular and plural read the same."""
    sentence = re.sub(r"\b(was|is)\b", lambda m: {"was": "were", "is": "are"}[m[1]], sentence)
    nouns = "text|coder|answer|rating|decision|configuration|version"
    return re.sub(rf"\b({nouns})s\b", r"\1", sentence).replace("\N{MINUS SIGN}", "-")


def _claims(methods):
    """Without the table, which `check_table` reads, the citations and the software's versions."""
    return re.sub(r"(?m)^\|.*| \([A-Z][^()]*, \d{4}\)", "", methods.split("## Software")[0])


def sentences(methods):
    prose = re.sub(r"\*\*\[TO DO.*?\]\*\*|^#.*", "", _claims(methods), flags=re.M)
    return Counter(plain(one.strip()) for one in re.split(r"(?<=\.)\s", prose) if one.strip())


def act(work, left):
    """One thing that researchers do between two runs. `left` holds the coders who have left."""
    choose, filled = work.random.choice, [one for one in work.workbooks.values() if one.answers]
    has_test = any(row["part"] == "test" for row in work.drawn.values())

    def hand_out(**flags):
        work.code([one for one in work.sample(**flags) if one.coder not in left], choose([1, 0.6]))

    def drop():
        left.add(coder := choose(filled).coder)
        work.drop(coder)

    def edit():
        for one in work.random.sample(filled, min(2, len(filled))):
            keys = work.random.sample(sorted(one.answers), min(8, len(one.answers)))
            work.enter(one, {key: choose(["", *[work.guess(*key, right=0)] * 3]) for key in keys})

    def recode():
        returned = {one.round for one in filled if one.answers.keys() & pilot}
        if max(returned, default=0) == max(one.round for one in work.workbooks.values()):
            hand_out(recode=True)

    pilot = {key for key in work.truth if work.drawn.get(key[0], {}).get("part") != "test"}
    blank = [one for one in work.workbooks.values() if not one.answers and one.coder not in left]
    acts = [work.reword, work.merge_option, work.adjudicate, work.adjudicate, edit, edit, recode]
    acts += [lambda: hand_out(size=len(work.drawn) + 4), lambda: work.code(blank)]
    acts += [drop] * (len({one.coder for one in filled}) > 2) + [work.answer_anew] * (not work.url)
    acts += [lambda: work.set_split(choose(["test", "test", "all", "pilot"]))] * 2 * has_test
    choose(acts)()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2, 2 + HISTORIES))
def test_every_sentence_equals_a_count_from_the_inputs(in_tmp, server, seed):
    work = Fieldwork(in_tmp, server.url if seed % 2 else None, texts=56, empty=seed % 3, seed=seed)
    choose = work.random.choice
    design = {
        "seed": choose([1, 7]),
        **choose(
            [
                {"by": by, "equal": equal}
                for by, equal in ((None, False), ("outlet", False), ("outlet", True))
            ]
        ),
    }
    workbooks = work.sample(
        size=choose([16, 21]),
        coders=[choose("2334")],
        overlap=choose([None, "50%", "50%", "30%"]),
        pilot=choose([None, "9", "9", "12"]),
        **design,
    )
    work.code(workbooks[choose([0, 0, 1]) :], share=choose([1, 1, 0.7]))
    looks, left = [], set()
    for _ in range(4):
        work.analyse()
        earlier, now = [one for one in looks if one.rated], look_at(work)
        looks.append(now)
        expected = [
            *(*material(work, now), *sampling(work, now, earlier, design), *coders(work, now)),
            *(*training(work, now), *adjudication(now), *edits(work, now, earlier)),
            *(*model(work, now, looks), *validation(now), *estimates(work, now)),
        ]
        found, expected = sentences(work.methods), Counter(map(plain, expected))
        assert (list(found - expected), list(expected - found)) == ([], [])
        check_table(work.methods, now)
        for _ in range(3):
            act(work, left)


def check_table(methods, now):
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in methods.splitlines()]
    of_coders = {row[0].lower(): row[2:5] for row in rows if row[1:2] == ["Human coders"]}
    of_run = [row[2:5] for row in rows if row[1:2] == ["m"]]
    for question, cells in of_coders.items():
        value, texts = alpha(now.answers, question, now.weights)
        assert list(map(plain, cells)) == [shown(value), str(texts), ""]
    assert len(of_run) == len(OPTIONS) or not now.answers
    for question, cells in zip(OPTIONS, of_run if now.answers else (), strict=False):
        rated = {key[1:] for key in now.answers if key[2] == question}
        assert cells[1:] == [str(len(rated & now.model.keys())), str(len(rated - now.model.keys()))]
        pairs = {
            (who, key[:2], question): answer
            for key, human in now.answers.items()
            if key[2] == question and key[1:] in now.model
            for who, answer in (("human", human), ("model", now.model[key[1:]]))
        }
        weights = {key[:2]: now.weights[key[1]] for key in now.answers}
        if (value := alpha(pairs, question, weights)[0]) is not None:
            # A value such as 0.225 may be rounded either way.
            assert float(plain(cells[0])) == pytest.approx(value, abs=0.00501)
