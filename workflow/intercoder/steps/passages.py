"""The step that lists a run's passages with their words."""

from intercoder.files import csv_writer
from intercoder.report.passage_tables import (
    INVENTED_COLUMNS,
    SPAN_COLUMNS,
    invented_rows,
    span_rows,
)
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.study.answers import read_answers


@step
def list_passages(job: Job) -> None:
    asked = {one.id for one in job.study.runs[job.run].codebook.questions if one.kind.is_span}
    units = read_corpus(job.input.all("texts"))
    unit = next(units, None)
    with (
        csv_writer(job.output["spans"], SPAN_COLUMNS) as spans,
        csv_writer(job.output["invented"], INVENTED_COLUMNS) as invented,
    ):
        for row in read_answers(job.input["answers"]):
            if row.coder == "0" and row.question_id in asked:
                # Answers and texts come in one order. An archive without texts has none.
                while unit and unit.id != row.text_id:
                    unit = next(units, None)
                spans.writerows(span_rows(row, unit.text if unit else ""))
                invented.writerows(invented_rows(row))
