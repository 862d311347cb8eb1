"""Groups the records of what was tried into the configurations that a paper has to count."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from intercoder.files import digest
from intercoder.history.configurations import Configuration, changes

Record = dict[str, Any]
ANSWERS_FILE = "the file of answers"


@dataclass
class Trial:
    """A model with its prompt and codebook, or one file of answers."""

    configuration: Configuration
    # For a run from a file, the digest of its answers. Version 1 did not record it.
    answers: str = ""
    records: list[Record] = field(default_factory=list)

    @property
    def proposal(self) -> dict[str, Any]:
        """What `intercoder improve` noted, if the wording is one of its candidates."""
        return next((one["proposal"] for one in self.records if one.get("proposal")), {})

    def wording_of(self, question_id: str) -> object:
        questions = self.configuration["codebook"]["questions"]
        return next((one for one in questions if one["id"] == question_id), None)

    def changes_since(self, earlier: "Trial") -> list[str]:
        found = changes(earlier.configuration, self.configuration)
        is_replaced = self.answers and earlier.answers and self.answers != earlier.answers
        # Merging an option also alters what is read from the file.
        is_read_alike = _options(earlier.configuration) == _options(self.configuration)
        if earlier.configuration == self.configuration or (is_replaced and is_read_alike):
            found.append(ANSWERS_FILE)
        return found

    def _takes(self, record: Record) -> bool:
        if self.answers and record.get("answers"):
            return bool(self.answers == record["answers"])
        is_from_file = self.configuration["settings"].keys() == {"model"}
        return not is_from_file or not any(
            _contradict(own["outcome"], record["outcome"]) for own in self.records
        )


def trials_in(records: Iterable[Record]) -> list[Trial]:
    """In the order of `records`. A trial has each outcome once."""
    trials: list[Trial] = []
    alike: dict[str, list[Trial]] = {}
    for record in records:
        candidates = alike.setdefault(digest(record["configuration"]), [])
        # A trial with the very same answers goes before one whose answers are unknown.
        by_fit = sorted(candidates, key=lambda one: one.answers != record.get("answers", ""))
        trial = next((one for one in by_fit if one._takes(record)), None)
        if trial is None:
            trial = Trial(record["configuration"])
            candidates.append(trial)
            trials.append(trial)
        trial.answers = trial.answers or record.get("answers", "")
        if all(own["outcome"] != record["outcome"] for own in trial.records):
            trial.records.append(record)
    return trials


def trial_of(trials: Iterable[Trial], configuration: str, answers: str) -> Trial | None:
    """By the digests of its configuration and of its file of answers."""
    alike = [one for one in trials if digest(one.configuration) == configuration]
    return next((one for file in (answers, "") for one in alike if one.answers == file), None)


def _options(configuration: Configuration) -> dict[str, list[str]]:
    questions = configuration["codebook"]["questions"]
    return {one["id"]: [option["id"] for option in one.get("options", ())] for one in questions}


def _contradict(first: Record | None, second: Record | None) -> bool:
    """Other figures against the same ratings come from other answers."""
    if not first or not second or any(first[key] != second[key] for key in ("ratings", "split")):
        return False
    values = [[figure["value"] for figure in one["figures"]] for one in (first, second)]
    return values[0] != values[1]
