"""What every reader of ratings checks them against, taken from the staged corpus."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from intercoder.steps.corpus import read_corpus
from intercoder.steps.staging import Stage
from intercoder.study.codebook import Codebook
from intercoder.study.config import Config
from intercoder.study.numbering import Numbering, unit_digest
from intercoder.study.rating_layouts import Known
from intercoder.study.text_ids import TextIds
from intercoder.study.unit import parts_of_id


def known_of(
    config: Config, codebook: Codebook, stage: Stage, metadata: Mapping[str, Mapping[str, str]]
) -> Known:
    """`metadata` is that of the staged corpus, and empty without one."""
    if not metadata:
        return Known(codebook, TextIds(None), config)
    shards = stage.texts

    def contents() -> Iterator[tuple[str, str]]:
        return ((unit.id, unit.text) for unit in read_corpus(shards))

    numbering = _numbering(config, contents()) if config.units else None
    ids = [*metadata, *(numbering.earlier_ids() if numbering else ())]
    columns = list(dict.fromkeys(name for meta in metadata.values() for name in meta))
    return Known(codebook, TextIds(ids, contents), config, metadata=columns, numbering=numbering)


def _numbering(config: Config, units: Iterator[tuple[str, str]]) -> Numbering:
    digests: dict[str, dict[int, str]] = defaultdict(dict)
    for unit, words in units:
        text, number = parts_of_id(unit)
        digests[text][number] = unit_digest(words)
    today = {text: [own[number] for number in sorted(own)] for text, own in digests.items()}
    return Numbering(config.sample / "numbering.json", today)
