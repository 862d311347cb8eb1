"""Checks and stages the inputs of a question set."""

from intercoder.errors import Problems
from intercoder.pipeline.layout import Layout
from intercoder.pipeline.staging import Staged
from intercoder.pipeline.study import Study


def stage_question_set(
    study: Study, corpus: Staged | None, layout: Layout, problems: Problems
) -> Staged:
    return Staged()
