from collections.abc import Iterable, Iterator

from intercoder.jobs.sources import StagedStudy
from intercoder.jobs.sources import copy_fits as copy_fits
from intercoder.models.cache import ResponseCache
from intercoder.staging.stage import Stage
from intercoder.study.answers import AnswerRow
from intercoder.study.config import Config
from intercoder.study.study import Run, Study


def forecast(name: str, study: Study, stage: Stage, cache: ResponseCache) -> Iterator[str]:
    return StagedStudy(study, stage, cache).forecast(name)


def classified_from_cache(
    name: str, run: Run, stage: Stage, cache: ResponseCache, computed: tuple
) -> Iterable[AnswerRow]:
    config = Config.model_construct(computed=computed[0], cache=computed[1])
    study = Study.model_construct(config=config, runs={name: run, **run.inputs})
    return StagedStudy(study, stage, cache).answers(name)
