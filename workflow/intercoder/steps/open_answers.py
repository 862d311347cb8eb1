"""Checks and stages the settings for scoring open answers."""

from dataclasses import dataclass
from pathlib import Path

from intercoder.errors import Problems
from intercoder.files import pretty_json, write_if_changed
from intercoder.similarity.sources import lacking, sources_of
from intercoder.similarity.store import Store
from intercoder.steps.layout import Layout
from intercoder.steps.staging import Staged
from intercoder.study.answers import read_answers
from intercoder.study.study import Study

_SECTION = "open_answers"


@dataclass(frozen=True)
class OpenFiles:
    """The intermediate files of scoring. rules/open_answers.smk names them too."""

    layout: Layout

    @property
    def scorer(self) -> Path:
        return self.layout.work / "open_scorer.json"

    @property
    def folder(self) -> Path:
        return self.layout.work / "open_scores"

    @property
    def used(self) -> Path:
        """The settings and the answers that were scored."""
        return self.folder / "used.json"

    def matrix(self, question: int) -> Path:
        """The scores of every two answers to the codebook's question at this position."""
        return self.folder / f"{question}.npy"


def _has_ratings(layout: Layout) -> bool:
    """As staged, since a sample's sheets count without being named in the config."""
    return any(any(read_answers(path)) for path in (layout.ratings, layout.gold))


def stage_open_answers(study: Study, layout: Layout, problems: Problems) -> Staged:
    config = study.config
    if all(not question.kind.is_text for question in study.questions) or not _has_ratings(layout):
        return Staged()
    # Imported here, since it takes time that other studies need not spend.
    from intercoder.similarity.scorers import scorer_for

    scorer = scorer_for(config.open_answers)
    if not config.open_answers.language and not config.open_answers.scorer:
        problems.warn(
            _SECTION, "answers are scored as English. Set `language` to confirm or change."
        )
    for note in lacking(scorer.components):
        problems.warn(_SECTION, f"{note}.")
    store, sources = Store(config.cache), sources_of(scorer.components)
    for source in sources:
        if not store.knows(source) and not config.offline:
            with problems.collecting():
                source.check()
    content = {"scorer": scorer.model_dump(mode="json"), "sources": list(map(store.key, sources))}
    path = OpenFiles(layout).scorer
    return Staged({str(path): write_if_changed(path, pretty_json(content))}, {"parts": [_SECTION]})
