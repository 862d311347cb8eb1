"""Checks and stages the settings for scoring open answers."""

from intercoder.errors import Problems
from intercoder.files import pretty_json
from intercoder.similarity.sources import lacking, sources_of
from intercoder.similarity.store import Store
from intercoder.steps.staging import Stage
from intercoder.study.answers import read_answers
from intercoder.study.study import Study

_SECTION = "open_answers"


def _has_ratings(stage: Stage) -> bool:
    """As staged, since a sample's sheets count without being named in the config."""
    return any(any(read_answers(stage.files[name])) for name in ("ratings", "gold"))


def stage_open_answers(study: Study, stage: Stage, problems: Problems) -> list[str]:
    """Returns the parts that the study has for it."""
    config = study.config
    if all(not question.kind.is_text for question in study.questions) or not _has_ratings(stage):
        return []
    # Imported here, since it takes time that other studies need not spend.
    from intercoder.similarity.entailment import Entailments
    from intercoder.similarity.scorers import scorer_for

    scorer = scorer_for(config.open_answers)
    if not config.open_answers.language and not config.open_answers.scorer:
        problems.warn(
            _SECTION, "answers are scored as English. Set `language` to confirm or change."
        )
    for note in lacking(scorer.components):
        problems.warn(_SECTION, f"{note}.")
    store, sources = Store(*config.computed_in), sources_of(scorer.components)
    if judge := Entailments.of(scorer, store):
        sources.append(judge.source)
    for source in sources:
        if not store.knows(source) and not config.offline:
            with problems.collecting():
                source.check()
    content = {"scorer": scorer.model_dump(mode="json"), "sources": list(map(store.key, sources))}
    stage.write("scorer", pretty_json(content))
    return [_SECTION]
