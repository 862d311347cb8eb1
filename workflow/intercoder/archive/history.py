"""Packs a study's history: without names and sealed ratings, or without earlier wordings."""

from collections.abc import Callable, Iterable, Set
from typing import Any

from intercoder.archive.pseudonyms import Pseudonyms
from intercoder.files import digest
from intercoder.history.looks import Look
from intercoder.history.store import History
from intercoder.history.trials import Record
from intercoder.humans.fieldwork import ROUND_COLUMNS
from intercoder.study.codebook import Codebook

_WITHHELD = "withheld, sha256:"


def copy_trials(records: Iterable[Record], ratings: tuple[str, str], target: History) -> None:
    """`ratings` are the digests of the ratings in the figures, in the study and as packed."""
    for record in records:
        if record["outcome"] and record["outcome"]["ratings"] == ratings[0]:
            record["outcome"]["ratings"] = ratings[1]
        target.store(record)


def copy_looks(
    looks: Iterable[Look], source: History, names: Pseudonyms, sealed: Set[str], target: History
) -> None:
    """A test part that was open once and is sealed again is in earlier tables."""
    for look in looks:
        for run in look.runs.values():
            if source.read(run.answers):
                target.keep(source.table(run.answers).read_bytes())
        ratings = look.ratings
        if (rows := source.read(ratings)) and (names.of or sealed):
            shown = (row for row in rows if row["text_id"] not in sealed)
            ratings = target.keep(names.in_table(shown, list(ROUND_COLUMNS)))
        elif rows:
            target.keep(source.table(ratings).read_bytes())
        coders = sorted(map(names, look.coders))
        target.store_look(look.model_copy(update={"ratings": ratings, "coders": coders}))


def withhold_wordings(
    records: Iterable[Record],
    reported: Iterable[Codebook],
    cleaned: Callable[[Any], Any],
    target: History,
) -> None:
    """Of a wording that no run has now, only a digest stays: a model may have written it from the
    texts. The reported ones are `cleaned` as in the packed codebooks.
    """
    whole = [one.model_dump(mode="json", exclude_defaults=True) for one in reported]
    kept = [part for one in whole for part in (one.get("instructions"), *one["questions"])]

    def outline(question: dict[str, Any]) -> dict[str, Any]:
        options = [{"id": option["id"]} for option in question.get("options", ())]
        return {"id": question["id"], "description": withheld(question), "options": options}

    for record in records:
        configuration = record["configuration"]
        codebook, earlier = configuration["codebook"], dict(configuration["codebook"])
        codebook |= cleaned(codebook)
        if earlier.get("instructions") not in [*kept, None]:
            codebook["instructions"] = withheld(earlier["instructions"])
        codebook["questions"] = [
            cleaned(one) if one in kept else outline(one) for one in earlier["questions"]
        ]
        configuration["template"] = withheld(configuration["template"])
        target.store(record)


def withheld(words: object) -> str:
    """Its digest still tells versions apart."""
    return f"{_WITHHELD}{digest(words)}" if words else ""
