"""What every reader of ratings checks them against, taken from the staged corpus."""

from collections import defaultdict
from collections.abc import Iterator

from intercoder.steps.corpus import read_corpus
from intercoder.steps.metadata import MetadataTable
from intercoder.steps.staging import Stage
from intercoder.study.codebook import Codebook
from intercoder.study.config import Config
from intercoder.study.numbering import Numbering, kept_units, unit_digest
from intercoder.study.rating_layouts import Known
from intercoder.study.text_ids import TextIds


def known_of(config: Config, codebook: Codebook, stage: Stage, metadata: MetadataTable) -> Known:
    """`metadata` is that of the staged corpus, and empty without one."""
    if not metadata:
        return Known(codebook, TextIds(None), config)
    shards = stage.texts

    def contents() -> Iterator[tuple[str, str]]:
        return ((unit.id, unit.text) for unit in read_corpus(shards))

    numbering = numbering_of(config, stage)
    ids = [*metadata, *(numbering.earlier_ids() if numbering else ())]
    columns = metadata.columns
    return Known(codebook, TextIds(ids, contents), config, metadata=columns, numbering=numbering)


def numbering_of(config: Config, stage: Stage) -> Numbering | None:
    """The study's record, with today's numbers added in memory. None unless texts are split."""
    if not (config.units and config.splits_texts):
        return None
    today = defaultdict(list)
    for unit in read_corpus(stage.texts):
        today[unit.place[0]].append(unit_digest(unit.text))
    return Numbering(config.units.record, today, kept_units(config))
