"""The tables about single coders and runs, against other libraries and arithmetic."""

import itertools

import krippendorff
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from support.numbered import by_number, choice, numbered_study
from support.server import ChatServer
from support.workflow import code_texts

TEXTS, OPTIONS = 60, "xyz"
_dice = np.random.default_rng(3)
TRUTH = _dice.integers(3, size=TEXTS)
CODES = {
    name: np.where(_dice.random(TEXTS) < noise, _dice.integers(3, size=TEXTS), TRUTH)
    for name, noise in {"A": 0.1, "B": 0.2, "C": 0.6, "m": 0.3, "m2": 0.3, "other": 0.7}.items()
}


def alpha(*columns):
    return krippendorff.alpha(np.array(columns), level_of_measurement="nominal")


def against_humans(run):
    return alpha(np.concatenate([CODES[coder] for coder in "ABC"]), np.tile(CODES[run], 3))


def number(row, column="value"):
    return pytest.approx(float(row[column]), abs=1e-4)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    seen = set()

    def script(request):
        def answer(_, n):
            run = request["model"]
            is_repeat = (run, n) in seen
            seen.add((run, n))
            return OPTIONS[CODES["m2" if is_repeat else run][n]]

        return by_number(answer)(request)

    with ChatServer(script) as server:
        made = numbered_study(tmp_path_factory.mktemp("s"), server, TEXTS, [choice("p", OPTIONS)])
        rows = (f"t{n:03},{c},p,{OPTIONS[CODES[c][n]]}\n" for n in range(TEXTS) for c in "ABC")
        made.write("ratings.csv", "text_id,coder,question_id,option_id\n" + "".join(rows))
        runs = {name: {"model": name, "base_url": server.url} for name in ("m", "other")}
        # The first repeat is in the cache before the second is asked for.
        code_texts(made.configure(ratings="ratings.csv", runs=runs))
        runs["m"]["repeats"] = 2
        code_texts(made.configure(runs=runs), "reliability")
    return made


def test_leave_one_out(study):
    everyone = alpha(*(CODES[coder] for coder in "ABC"))
    for left_out in "ABC":
        (row,) = study.rows("leave_one_out.csv", question_id="p", coder_left_out=left_out)
        rest = alpha(*(CODES[coder] for coder in "ABC" if coder != left_out))
        assert (rest, rest - everyone) == (number(row), number(row, "change"))


def test_coder_pairs(study):
    pairs = [*itertools.combinations("ABC", 2), *itertools.product("ABC", ["m", "other"])]
    assert len(study.rows("coder_pairs.csv", metric="agreement")) == len(pairs)
    for coder, other in pairs:
        rows = study.rows("coder_pairs.csv", coder=coder, other=other)
        found, first, second = {row["metric"]: row for row in rows}, CODES[coder], CODES[other]
        assert alpha(first, second) == number(found["krippendorff_alpha"])
        assert (first == second).mean() == number(found["agreement"])
        assert cohen_kappa_score(first, second) == number(found["cohen_kappa"])


def test_differences(study):
    (row,) = study.rows("differences.csv", question_id="p", run="m", other_run="other")
    assert against_humans("m") - against_humans("other") == number(row)
    assert 0 < float(row["ci_low"]) < float(row["value"]) < float(row["ci_high"])


def test_changed_answers(study):
    expected = []
    for n in np.flatnonzero(CODES["m"] != CODES["other"]):
        votes = np.bincount([CODES[coder][n] for coder in "ABC"])
        majority = OPTIONS[votes.argmax()] if votes.max() > 1 else ""
        expected.append((f"t{n:03}", OPTIONS[CODES["m"][n]], OPTIONS[CODES["other"][n]], majority))
    columns = ("text_id", "answer", "other_answer", "reference")
    rows = study.rows("changed_answers.csv", run="m", other_run="other")
    assert [tuple(row[column] for column in columns) for row in rows] == expected


def test_alt_test_coders(study):
    for coder in "ABC":
        others = np.array([CODES[one] for one in "ABC" if one != coder])
        lead = (others == CODES["m"]).mean(axis=0) - (others == CODES[coder]).mean(axis=0)
        behind = (lead <= 0).astype(float) - (lead >= 0)
        (row,) = study.rows("alt_test_coders.csv", run="m", coder=coder)
        assert (lead >= 0).mean() == number(row, "advantage_probability")
        expected = stats.ttest_1samp(behind, 0.2, alternative="less").pvalue
        assert float(row["p_value"]) == pytest.approx(expected, rel=1e-5)


def test_model_vs_itself(study):
    wanted = {"comparison": "model_vs_itself", "metric": "krippendorff_alpha", "option_id": ""}
    (row,) = study.rows("reliability.csv", question_id="p", **wanted)
    assert (row["run"], alpha(CODES["m"], CODES["m2"])) == ("m", number(row))
