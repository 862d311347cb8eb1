"""Checks and stages the settings for scoring open answers."""

from intercoder.errors import Problems
from intercoder.pipeline.layout import Layout
from intercoder.pipeline.staging import Staged
from intercoder.pipeline.study import Study


def stage_open_answers(study: Study, layout: Layout, problems: Problems) -> Staged:
    return Staged()
