"""The staged facts of the coders' sample, and the texts that its test part keeps out of sight."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from intercoder.files import pretty_json, read_json, write_if_changed
from intercoder.steps.layout import Layout


def split_file(layout: Layout) -> Path:
    """Staged with the ratings, so every study with a codebook has it."""
    return layout.work / "split.json"


def hidden_texts(layout: Layout) -> set[str]:
    """The texts of a test part that the user has not opened."""
    return set(_staged(layout)["hidden"])


def sample_facts(layout: Layout) -> dict[str, Any]:
    """Empty without a sample.

    Otherwise `size`, `seed`, `strata` (a metadata column, or None), `equal_strata`, `coders`,
    `overlap` (texts with several coders), `pilot` and `test` (both 0 without a split), and
    `figures_on` ("pilot", "test" or "all").
    """
    return dict(_staged(layout)["facts"])


def stage_split(layout: Layout, facts: dict[str, Any], hidden: Iterable[str]) -> dict[str, str]:
    content = pretty_json({"facts": facts, "hidden": sorted(hidden)})
    return {str(split_file(layout)): write_if_changed(split_file(layout), content)}


def _staged(layout: Layout) -> Any:
    path = split_file(layout)
    return read_json(path) if path.exists() else {"facts": {}, "hidden": []}
