"""With what probability each text entered the human coders' sample."""

from collections import Counter
from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

from intercoder.errors import Problems, count_of
from intercoder.files import read_csv
from intercoder.formats.names import parse_number, some_of
from intercoder.humans.sample import Sample
from intercoder.study.config import Config


class Inclusion(NamedTuple):
    text_id: str
    probability: float
    stratum: str


def read_inclusion(path: Path) -> list[Inclusion]:
    return [
        Inclusion(row["text_id"], float(row["probability"]), row["stratum"])
        for row in read_csv(path)
    ]


def from_sample(
    sample: Sample, frame: Set[str], rated: Set[str], config: Config, problems: Problems
) -> list[Inclusion]:
    """`frame` holds the texts that can be coded now, `rated` those that a person has."""
    probabilities, source = sample.probabilities(frame), config.sample
    if gone := [text.id for text in sample.texts if text.id not in frame]:
        (problems.warn if probabilities or config.text_count else problems.error)(
            source,
            f"the study lacks {count_of(len(gone), 'sampled text')}: {some_of(gone)}. If the "
            "sample is another study's, give this one its own folder with `sample` in the config.",
        )
    strata = {text.stratum for text in sample.texts if text.id in frame}
    unreached = frame - {text for at in strata for text in sample.strata[at].texts}
    if unreached and probabilities:
        problems.warn(
            source,
            f"the sample does not represent {count_of(len(unreached), 'text')} of the corpus as it "
            "is now, so the estimates take the model's word for them. Let it grow with "
            "`intercoder sample --size`.",
        )
    # Until work on the sample begins, the estimates rest on whatever other ratings there are.
    if rated.isdisjoint(probabilities):
        return []
    if outside := rated - probabilities.keys():
        problems.warn(
            source,
            f"ratings of {count_of(len(outside), 'text')} outside the sample do not count for the "
            "estimates.",
        )
    return sorted(
        Inclusion(text.id, probabilities[text.id], str(text.stratum))
        for text in sample.texts
        if text.id in frame
    )


def without_picked(rows: list[Inclusion], picked: Set[str], done: Set[str]) -> list[Inclusion]:
    """Until the sample is `done`, a text that was only rated by choice counts as not coded yet."""
    if all(row.text_id in done for row in rows):
        return rows
    kept = [row for row in rows if row.text_id not in picked]
    if not any(row.text_id in done for row in kept):
        return []
    before, after = (Counter(row.stratum for row in some) for some in (rows, kept))
    return [
        row._replace(probability=row.probability * after[row.stratum] / before[row.stratum])
        for row in kept
    ]


def from_column(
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
