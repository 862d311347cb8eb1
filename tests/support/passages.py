"""Made-up codings of a span question, in memory."""

import pandas as pd

from intercoder.analysis.codings import COLUMNS, build_codings
from intercoder.study.codebook import Question
from intercoder.study.passages import Passages, Span

FRAMES = Question(id="frames", name="Frames", type="span", options=["c", "k"])


def marked(length, **by_option):
    return Passages(
        [Span(*place, id_) for id_, all_ in by_option.items() for place in all_], length
    )


def span_codings(humans, runs=None, gold=None, question=FRAMES):
    """Each rater is a list with a Passages, or None, for each text."""

    def frame(raters):
        rows = [
            (f"t{number:04}", question.id, rater, "ok", answer.cell)
            for rater, answers in raters.items()
            for number, answer in enumerate(answers)
            if answer is not None
        ]
        return pd.DataFrame(rows, columns=COLUMNS)

    count = max(map(len, [*humans.values(), *(runs or {}).values()]))
    return build_codings(
        [question],
        [f"t{number:04}" for number in range(count)],
        list(humans),
        frame(humans),
        frame({"gold": gold or []}),
        {name: frame({"0": answers}) for name, answers in (runs or {}).items()},
    )
