"""What the Snakefile needs to know of a study. Light to import: every cluster job parses it."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from intercoder import console
from intercoder.files import digest, read_json, write_json, write_text
from intercoder.steps.layout import Layout

_HANDOVER = "INTERCODER_PLAN"
P = TypeVar("P", str, Path)


@dataclass(frozen=True)
class Plan:
    # The fields of a Study.
    study: dict[str, Any]
    # Each run's kind: "openai", "batch", "local", "classifier" or "file".
    runs: dict[str, str]
    shards: list[str]
    # The path of each staged file, by name.
    staged: dict[str, str]
    # A digest of each setting, script and folder of templates that a rule can depend on.
    digests: dict[str, str]
    # For each job that asks models: whether it runs one itself, and how often it was reopened.
    is_local: dict[str, bool]
    turns: dict[str, int]

    @property
    def layout(self) -> Layout:
        return Layout(Path(self.study["config"]["results"]), self.study["config"]["run_folders"])

    @property
    def parts(self) -> list[str]:
        return list(self.study["parts"])

    @property
    def is_rehearsal(self) -> bool:
        return "rehearsal" in self.parts

    @property
    def path(self) -> Path:
        return self.layout.stage / f"plan-{digest(vars(self))[:20]}"

    def runs_of(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.runs.items() if kind in kinds]

    def shards_of(self, run: str) -> dict[str, str]:
        return shards_of(run, self.staged)

    def hand_over(self, config: Mapping[str, Any]) -> None:
        """Save the plan, so that processes started from this one need not read the corpus."""
        write_json(self.path, asdict(self))
        os.environ[_HANDOVER] = f"{_fingerprint(config)}:{self.path.absolute()}"

    def save_unit_numbers(self) -> None:
        """The record is the user's data, so it is no rule's output, which Snakemake may delete."""
        if staged := self.staged.get("unit_numbers"):
            record = Path(self.study["config"]["units"]["record"])
            write_text(record, Path(staged).read_text("utf-8"))

    def save_examples(self) -> None:
        """Before any request shows them, so that ratings which come later cannot change them."""
        if staged := self.staged.get("examples_record"):
            record, content = (
                Path(self.study["config"]["chosen_examples"]),
                Path(staged).read_bytes(),
            )
            if not record.exists() or record.read_bytes() != content:
                write_text(record, content.decode())

    def warn(self) -> None:
        for warning in self.study["warnings"]:
            console.complain(f"Warning: {warning}")


def shards_of(run: str, staged: Mapping[str, P]) -> dict[str, P]:
    """The staged texts that a run codes, by shard. A classifier's teacher has one of its own."""
    if own := staged.get(f"texts_of/{run}"):
        return {"000": own}
    names = sorted(name for name in staged if name.startswith("texts/"))
    return {name.removeprefix("texts/"): staged[name] for name in names}


def handed_over(config: Mapping[str, Any]) -> Plan | None:
    fingerprint, _, path = os.environ.get(_HANDOVER, "").partition(":")
    return Plan(**read_json(Path(path))) if fingerprint == _fingerprint(config) else None


def _fingerprint(config: Mapping[str, Any]) -> str:
    return digest(json.dumps(config, default=str))
