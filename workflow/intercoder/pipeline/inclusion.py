"""With what probability each text entered the human coders' sample."""

import csv
import io
from typing import NamedTuple

from intercoder.errors import Problems
from intercoder.files import read_csv, write_if_changed
from intercoder.pipeline.layout import Layout
from intercoder.study.config import Config
from intercoder.study.names import parse_number


class Inclusion(NamedTuple):
    text_id: str
    probability: float
    stratum: str


def stage_inclusion(
    config: Config, metadata: dict[str, dict[str, str]], layout: Layout, problems: Problems
) -> dict[str, str]:
    """A row per sampled text; no rows where the design is unknown."""
    content = io.StringIO()
    rows = _from_column(config, metadata, problems)
    csv.writer(content, lineterminator="\n").writerows([Inclusion._fields, *rows])
    return {str(layout.inclusion): write_if_changed(layout.inclusion, content.getvalue())}


def read_inclusion(layout: Layout) -> list[Inclusion]:
    return [
        Inclusion(row["text_id"], float(row["probability"]), row["stratum"])
        for row in read_csv(layout.inclusion)
    ]


def _from_column(
    config: Config, metadata: dict[str, dict[str, str]], problems: Problems
) -> list[Inclusion]:
    rows = []
    column = config.estimates.probability_column
    for text, meta in metadata.items() if column else ():
        if cell := meta.get(column or ""):
            try:
                if not 0 < (probability := parse_number(cell)) <= 1:
                    raise ValueError(f"{cell} is not above 0 and at most 1.")
                stratum = meta.get(config.estimates.stratum_column or "") or repr(probability)
                rows.append(Inclusion(text, probability, stratum))
            except ValueError as error:
                problems.error(config.texts, f'"{column}" of the text "{text}": {error}')
    return rows
