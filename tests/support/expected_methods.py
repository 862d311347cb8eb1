"""The sentences that a methods text must hold, counted from what was typed into each workbook."""

import datetime
import itertools
from collections import Counter
from types import SimpleNamespace

import krippendorff
import numpy as np

from support.fieldwork import OPTIONS
from support.study import read_rows


def listed(items):
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def alpha(answers, question, weights=None):
    """`answers` is by coder, text and question."""
    own = {key[:2]: one for key, one in answers.items() if key[2] == question}
    coders, texts = ({key[at] for key in own} for at in (0, 1))
    codes = {option: at for at, option in enumerate(OPTIONS[question])}
    table = [[codes.get(own.get((c, t)), np.nan) for t in texts] for c in coders]
    shared = [t for t in texts if sum((c, t) in own for c in coders) > 1]
    if len({one for (_, text), one in own.items() if text in shared}) < 2 or len(shared) < 2:
        return None, len(shared)
    if not weights or len({weights[text] for text in shared}) == 1:
        return krippendorff.alpha(table, level_of_measurement="nominal"), len(shared)
    scale = np.mean([weights[text] for text in shared])
    totals, differing = Counter(), 0
    for text in shared:
        votes, weight = Counter(one for key, one in own.items() if key[1] == text), weights[text]
        totals.update({option: weight / scale * n for option, n in votes.items()})
        pairs = votes.total() ** 2 - sum(n * n for n in votes.values())
        differing += weight / scale * pairs / (votes.total() - 1)
    expected = totals.total() ** 2 - sum(n * n for n in totals.values())
    return 1 - (totals.total() - 1) * differing / expected, len(shared)


def weights_of(work, answers):
    """Each rated text stands for its share of its stratum."""
    rated = {text for _, text, _ in answers}
    strata = {text: work.drawn[text]["stratum"] for text in rated}
    drawn = Counter(row["stratum"] for row in work.drawn.values())
    counts = Counter(strata.values())
    return {
        text: drawn[stratum] / float(work.drawn[text]["probability"]) / counts[stratum]
        for text, stratum in strata.items()
    }


def mean_alpha(answers, weights):
    values = [value for q in OPTIONS if (value := alpha(answers, q, weights)[0]) is not None]
    return np.mean(values) if values else None


def shown(value):
    return "undefined" if value is None else f"{value:z.2f}"


def look_at(work):
    """What the inputs hold now."""
    test = {text for text, row in work.drawn.items() if row["part"] == "test"}
    split = work.split if test else ""
    sealed = test if split == "pilot" else set()
    counted = test if split == "test" else work.drawn.keys() - sealed
    typed = {
        (one.coder, *key, one.round): (answer, one.wording)
        for one in sorted(work.workbooks.values(), key=lambda one: one.round)
        for key, answer in one.answers.items()
        if key[0] not in sealed
    }
    latest = {key[:3]: (work.today(one), wording, key[3]) for key, (one, wording) in typed.items()}
    every = {key: one for key, (one, _, _) in latest.items()}
    answers = {key: one for key, one in every.items() if key[1] in counted}
    gold, aside = {}, set()
    for (text, question), decisions in work.decisions.items():
        for decision, seen in decisions if text not in sealed else ():
            now = {coder: every.get((coder, text, question)) for coder in seen}
            allowed = {c: (None, work.today(one), work.today(decision)) for c, one in seen.items()}
            if all(now[coder] in allowed[coder] for coder in seen):
                gold[text, question] = work.today(decision)
            else:
                aside.add((text, question))
    aside -= gold.keys()
    further = {key: gold.pop(key) for key in list(gold) if key[0] not in counted}
    model = {key: work.today(one) for key, one in work.model.items()}
    return SimpleNamespace(
        **{"test": test, "split": split, "sealed": sealed, "counted": counted, "latest": latest},
        **{"answers": answers, "gold": gold, "aside": aside, "model": model},
        **{"every": every, "further": further},
        typed={key: one for key, (one, _) in typed.items()},
        rated={text for _, text, _ in answers} | {text for text, _ in gold},
        weights=weights_of(work, answers),
        size=len(work.drawn),
        wording=work.wording,
        # What makes the run another one.
        version=work.wording if work.url else frozenset(model.items()),
    )


def material(work, now):
    yield f"The corpus holds {len(work.ids)} texts."
    if work.empty:
        yield f"Of the texts, {len(work.empty)} were empty and left out."
    yield "The codebook has 2 questions: Tone (nominal), Scope (nominal)."
    if work.is_merged:
        ratings = list(now.typed.values()).count("mix")
        yield (
            f'In Tone, the option "Mix" was merged into "Pos", for which its {ratings} ratings '
            "counted."
        )


def sampling(work, now, earlier, design):
    kind = f"a simple random sample of {now.size} texts"
    if design["by"]:
        how = "in proportion to the strata's sizes and with at least one from each"
        if design["equal"]:
            how = "with as many from each stratum as from any other, as far as it had them"
        kind = f"a random sample of {now.size} texts, stratified by outlet, {how}"
    yield f"We drew {kind} (seed {design['seed']})."
    several = sum("|" in row["coders"] for row in work.drawn.values())
    alone = f" and {now.size - several}, by design, to one" * (several < now.size)
    yield f"Of the sampled texts, {several} went to several coders{alone}."
    if earlier and earlier[0].size < now.size:
        yield (
            f"The sample had {earlier[0].size} texts when results were first computed, and grew "
            "afterwards."
        )
    if now.split:
        yield (
            f"The sample was split into a pilot part ({now.size - len(now.test)} texts) and a "
            f"test part ({len(now.test)})."
        )
        yield (
            "The figures of agreement are on "
            + {
                "pilot": "the pilot part only; the test part is not in them.",
                "test": "the test part.",
                "all": (
                    "both parts, so they include the pilot, which was set aside for revising the "
                    "wording."
                ),
            }[now.split]
        )
    if any(look.rated & now.test for look in [*earlier, now]):
        day = datetime.datetime.now(datetime.UTC).date()
        yield f"Results on the test part were first computed on {day}."


def coders(work, now):
    pairs = {(coder, text) for coder, text, _ in now.answers}
    names, sizes = {c for c, _ in pairs}, Counter(Counter(t for _, t in pairs).values())
    if not pairs:
        yield "No coder's rating is in the figures yet."
        return
    if set(sizes) == {len(names)}:
        yield f"The figures below rest on {sizes.total()} texts rated by {len(names)} coders."
    else:
        most, *others = sorted(sizes, reverse=True)
        parts = [
            f"{sizes[most]} were rated by {most} of them",
            *(f"{sizes[n]} by {n}" for n in others),
        ]
        yield (
            f"The figures below rest on {sizes.total()} texts and {len(names)} coders: "
            f"{listed(parts)}."
        )
    if set(sizes) == {1}:
        yield "No text had two coders, so their agreement could not be measured."
    elif sizes[1]:
        yield (
            f"Agreement among the coders is measured on the {sizes.total() - sizes[1]} texts with "
            "more than one."
        )
    dealt = {(c, text) for text in now.counted for c in work.drawn[text]["coders"].split("|")}
    if dealt - pairs:
        yield (
            f"Of the {len(dealt)} assignments of a text to a coder, {len(dealt - pairs)} had no "
            "rating at the time of the analysis."
        )


def training(work, now):
    pilot = {key: work.today(one) for key, one in now.typed.items() if key[1] not in now.test}
    if len(numbers := sorted({key[3] for key in pilot})) > 1:
        alphas = []
        for number in numbers:
            own = {key[:3]: one for key, one in pilot.items() if key[3] == number}
            texts = max(alpha(own, question)[1] for question in OPTIONS)
            alphas.append(
                f"{shown(mean_alpha(own, weights_of(work, own)))} in round {number} ({texts} texts)"
            )
        who = "The pilot was coded" if now.test else "The coders worked"
        yield f"{who} in {len(numbers)} rounds."
        merged = ", with today's options," * work.is_merged
        yield f"The coders' alpha (mean over questions){merged} was {listed(alphas)}."
    times = Counter((c, text) for c, text, _ in {(c, text, n) for c, text, _, n in now.typed})
    if again := {text for (_, text), count in times.items() if count > 1}:
        yield f"In all, {len(again)} texts were coded again."
        yield (
            "Each coder's latest answer counts, and since the coders had seen these before, they "
            "may agree more on them than on fresh ones."
        )
        last = {text: max(key[3] for key in now.typed if key[1] == text) for text in again}
        if old := sum(one[2] < last.get(key[1], 0) for key, one in now.latest.items()):
            yield (
                f"On these, {old} answers were not given again in the last round, and are taken "
                "from an earlier one."
            )
    which = "the one that the run m had" if work.url else "the one reported here"
    further = now.latest.keys() - now.answers.keys()
    for keys, role in ((now.answers, ""), (further, " that count for the estimates alone")):
        if other := sum(key[2] == "tone" and now.latest[key][1] != now.wording for key in keys):
            yield (
                f"The coders gave {other} of their {len(keys)} answers{role} under another version "
                f"of the codebook than {which}; it differed in Tone."
            )


def fates_of(decisions, answers):
    fates = Counter()
    for unit, decision in decisions.items():
        votes = Counter(one for key, one in answers.items() if key[1:] == unit)
        top = [one for one, count in votes.items() if count == max(votes.values())]
        fates["none" if not top else "tie" if top[1:] else top == [decision]] += 1
    words = {
        True: "confirmed the coders' majority",
        False: "replaced the majority" if fates[True] else "replaced the coders' majority",
        "tie": "settled a tie",
        "none": "had no vote to compare with",
    }
    told = listed([f"{fates[fate]} {one}" for fate, one in words.items() if fates[fate]])
    return f"the reference is an adjudicator's decision: {told}."


def adjudication(now):
    if now.gold and now.answers:
        yield f"For {len(now.gold)} answers, {fates_of(now.gold, now.answers)}"
        yield "Agreement with and among the coders uses their own codes."
    if now.further and now.every:
        number = f"{len(now.further)}{' further' * bool(now.gold)} answers"
        yield f"For {number} that only the estimates use, {fates_of(now.further, now.every)}"
    if now.aside:
        yield (
            f"We set aside {len(now.aside)} decisions of the adjudicator, because coders had "
            "changed their answers since."
        )


def edits(work, now, earlier):
    def seen(look):
        return {key: one for key, one in look.typed.items() if key[1] not in now.sealed}

    present = {key[0] for key in now.typed}
    lost = [look for look in earlier if {key[0] for key in seen(look)} - present]
    if lost:
        gone = {key[0] for look in lost for key in seen(look)} - present
        yield (
            f"After results had been computed, the ratings of {len(gone)} further coders were "
            "removed."
        )
        if (value := mean_alpha(lost[-1].answers, lost[-1].weights)) is not None:
            yield (
                f"In the last analysis before that, the coders' alpha was {shown(value)} (mean "
                f"over questions; {len(lost[-1].rated)} texts had ratings)."
            )
    first = next((own for look in earlier if (own := {key[0] for key in seen(look)})), present)
    if present - first:
        yield f"The ratings of {len(present - first)} coders came in after the first analysis."
    then = {pair for look in earlier for pair in seen(look).items() if pair[0][0] in present}
    fates = {
        "removed": {key for key, _ in then if key not in now.typed},
        "changed": {
            key for key, one in then if work.today(now.typed.get(key, one)) != work.today(one)
        },
    }
    if told := [f"{len(keys)} were later {fate}" for fate, keys in fates.items() if keys]:
        yield f"Of the coders' answers in earlier analyses, {listed(told)}."


def model(work, now, looks):
    if work.url:
        yield f"The run m used test-model, through {work.url}, , with default parameters."
        yield "Each text and question had a request of its own."
        yield (
            "Replies were requested as JSON under a strict schema and validated against the "
            "codebook."
        )
        yield "An unusable reply was requested again up to 1 time."
    else:
        yield "The answers of the run m were made elsewhere and read from a file."
    failed = Counter(
        "invalid" if work.url and key[0] not in work.empty else "empty"
        for key in work.truth.keys() - now.model.keys()
    )
    kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(failed.items()))
    yield (
        f"We treated {failed.total()} of {len(work.truth)} answers as missing ({kinds})."
        if failed
        else f"All {len(work.truth)} answers were valid."
    )
    yield (
        f"In all, we ran {len({(one.version, one.wording) for one in looks})} configurations of "
        f"model, prompt and codebook, with {len({one.wording for one in looks})} versions of the "
        "codebook, and report 1 here."
    )
    if (compared := len({one.version for one in looks if one.rated & now.rated})) > 1:
        yield (
            f"On texts that the figures below rest on, {compared} configurations were compared "
            "with the human codes."
        )
        yield "Choosing among them can make the reported figures too favourable."
    seen = [one for one in looks if one.rated & now.rated]
    if before := list(itertools.takewhile(lambda one: one.version != now.version, seen)):
        texts = len({text for one in before for text in one.rated & now.rated})
        changes = ['the question "tone"'] * (before[0].wording != now.wording)
        changes += ["the file of answers"] * (
            not work.url and before[0].wording[1] == now.wording[1]
        )
        yield (
            f"We changed the run m ({listed(changes)}) after seeing results on {texts} of the "
            "texts that its figures rest on."
        )
        yield (
            "It was thus tuned with knowledge of them, so its figures are no independent test and "
            "may be too favourable."
        )
    elif now.split == "test" and compared < 2 and any(one.rated & now.test for one in looks):
        yield (
            "By the record, m had its final form before any model's results on the test part were "
            "computed."
        )


def validation(now):
    if not now.answers:
        return
    level = "at each question's level of measurement"
    yield f"Agreement was measured with Krippendorff's alpha {level}."
    yield "For a model, each of its answers was paired with each coder's answer to the same text."
    if len({round(weight, 9) for weight in now.weights.values()}) > 1:
        yield (
            "In every figure of agreement and in every test, a text was weighted by the number "
            "that it stands for in the corpus."
        )
    # The test needs 30 texts for each coder.
    assert len(now.rated) < 30
    test = "The test of whether a model can replace a coder"
    yield f"{test} could not be made for Tone and Scope (m)."


def estimates(work, now):
    """Which figures exist is counted in their table; why they are so, from the inputs."""
    rows = read_rows("results/estimates.csv", method="corrected")
    given = [row for row in rows if row["estimate"]]
    pilot = {text for _, text, _ in now.latest} - now.test
    if given:
        yield (
            "Estimates for the corpus were corrected for the model's errors with the sample's "
            "inclusion probabilities, with the model's weight tuned to the sample."
        )
        if now.split in ("test", "all") and pilot:
            yield "The pilot counts with its human codes, and the test part stands for the rest."
        if not work.is_merged and any(row["question_id"] == "tone" for row in given):
            yield (
                "The options of a single-choice question share one weight, so their shares add up."
            )
        unanswered = {q for text, q in work.truth.keys() - now.model if text not in work.empty}
        if unanswered & {row["question_id"] for row in given}:
            yield "In the correction, a run's mean stood in for its missing answers."
        if lacking := len(rows) - len(given):
            yield f"For {lacking} of {len(rows)} figures, no correction could be computed."
    else:
        yield "The model's shares and means are not corrected for its errors, and so are biased."
    if any(row["estimate"] for row in read_rows("results/estimates.csv", method="humans")):
        yield "Estimates from the human codes alone are weighted by inclusion probabilities."
        if now.split == "pilot":
            flatters = ", and any tuning on those flatters the model" * bool(given)
            yield f"All estimates are provisional: they rest on the pilot's codes alone{flatters}."
        yield from coders_errors()
        if len({coder for coder, _, _ in now.answers}) > 1:
            yield (
                "For shares, a text's human code is any gold answer or decision, and otherwise "
                "the coders' majority; tied answers share it."
            )
    overall = read_rows("results/estimates.csv", method="humans", group_by="")
    reason = "a stratum of the sample has no coded text yet"
    if names := dict.fromkeys(r["question_id"].title() for r in overall if reason in r["note"]):
        yield f"No estimate for the corpus could be made for {listed(names)}, since {reason}."
    yield "Shares have Wilson's 95% intervals on the effective sample size."


def coders_errors():
    """From their table, whose arithmetic test_design_in_studies.py checks."""
    if not (rows := read_rows("results/coder_errors.csv")):
        return
    yield (
        "What is estimated is what these coders would have said of the whole corpus; their own "
        "errors are not corrected, and tend to shrink differences and coefficients."
    )
    if alone := sum(int(row["n_one_coder"]) for row in rows):
        share = alone / sum(int(row["n_coded"]) for row in rows)
        yield f"Of the human codes behind the estimates, {share:.0%} are one coder's."
    known = {r["question_id"].title(): float(r["understated"]) for r in rows if r["understated"]}
    if any(round(share, 2) for share in known.values()):
        each = listed([f"{share:.0%} for {name}" for name, share in known.items()])
        yield (
            "If the coders err independently, and one coder's answer keeps the square root of "
            f"alpha of an effect, effects are understated by about {each}."
        )
    elif known:
        yield "Where their reliability is known, that comes to less than 1%."
    if unknown := [row["question_id"].title() for row in rows if not row["understated"]]:
        yield f"For {listed(unknown)} the amount is unknown, since the coders' reliability is."
