"""The rows of confusion.csv: each run's answers against the gold answer or the humans' majority."""

from collections.abc import Iterator

import numpy as np

from intercoder.analysis.codings import Codings, QuestionCodings
from intercoder.analysis.figures import Row
from intercoder.analysis.variables import headline, reference
from intercoder.stats.paired import Crosstab
from intercoder.stats.resampling import Resamples
from intercoder.stats.scales import Variable

COLUMNS = ["run", "question_id", "option_id", "reference", "model", "count"]


def labels(item: QuestionCodings, variable: Variable) -> list[str]:
    """What each of a variable's codes is called in the table."""
    return ["False", "True"] if variable.option_id else [str(value) for value in item.values]


def confusion_rows(codings: Codings) -> Iterator[Row]:
    once = Resamples(len(codings.rated))
    for item in codings.questions:
        for variable in headline(item) if item.question.has_options and len(item.rated) else []:
            truth, names = reference(item, variable).codes, labels(item, variable)
            for run in item.runs:
                pairs = np.column_stack([truth, variable.of(item.model(run))])
                for (row, column), count in np.ndenumerate(
                    Crosstab(pairs, len(names), once).confusion()
                ):
                    cells = (
                        run,
                        item.question.id,
                        variable.option_id,
                        names[row],
                        names[column],
                        int(count),
                    )
                    yield dict(zip(COLUMNS, cells, strict=True))
