"""The staged facts of the coders' sample, and the texts that its test part keeps out of sight."""

from collections.abc import Iterable
from pathlib import Path

from intercoder.files import pretty_json, read_json
from intercoder.steps.staging import Facts, Stage


def hidden_texts(split: Path | None) -> set[str]:
    """The texts of a test part that the user has not opened."""
    return set(read_json(split)["hidden"]) if split else set()


def sample_facts(split: Path | None) -> Facts:
    """Those of humans.overview.sample_summary; empty without a sample."""
    return dict(read_json(split)["facts"]) if split else {}


def stage_split(stage: Stage, facts: Facts, hidden: Iterable[str]) -> None:
    stage.write("split", pretty_json({"facts": facts, "hidden": sorted(hidden)}))
