"""What the Snakefile needs to know of a study. Light to import: every cluster job parses it."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from intercoder import console
from intercoder.errors import UserError, describe_os_error
from intercoder.files import digest, read_json, write_json
from intercoder.steps.layout import Layout

_HANDOVER = "INTERCODER_PLAN"


@dataclass(frozen=True)
class Plan:
    results: str
    run_folders: bool
    # Each run's kind: "openai", "batch", "local" or "file".
    runs: dict[str, str]
    shards: list[str]
    text_count: int
    # Which optional parts the study has, such as "codebook" and "ratings".
    parts: list[str]
    # Digest of the content of each staged file, by path.
    digests: dict[str, str]
    warnings: list[str]

    @property
    def layout(self) -> Layout:
        return Layout(Path(self.results), self.run_folders)

    @property
    def job_config(self) -> dict[str, Any]:
        """All that Snakemake's `config` may hold, since it writes it to disk."""
        return {"results": self.results, "run_folders": self.run_folders}

    def runs_of(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.runs.items() if kind in kinds]

    def digest(self, *staged: Path | str) -> str:
        """For a rule's `params`: it changes with the files' content, whatever their mtimes."""
        return digest([self.digests[str(path)] for path in staged])

    def hand_over(self, config: Mapping[str, Any]) -> None:
        """Save the plan, so that processes started from this one need not read the corpus."""
        write_json(self.layout.plan, asdict(self))
        os.environ[_HANDOVER] = f"{_fingerprint(config)}:{self.layout.plan.absolute()}"


def read_plan(layout: Layout) -> Plan:
    return Plan(**read_json(layout.plan))


def plan_for(config: Mapping[str, Any], source: object) -> Plan:
    """The plan that was handed over for this config, or else a new one."""
    fingerprint, _, path = os.environ.get(_HANDOVER, "").partition(":")
    if fingerprint == _fingerprint(config):
        return Plan(**read_json(Path(path)))

    from intercoder.formats.documents import validate
    from intercoder.steps.prepare import prepare
    from intercoder.study.config import Config

    try:
        plan = prepare(validate(Config, dict(config), source))
        plan.hand_over(config)
    except (UserError, OSError) as error:
        console.complain(describe_os_error(error) if isinstance(error, OSError) else str(error))
        # Snakemake would wrap any exception in a traceback.
        os._exit(1)
    for warning in plan.warnings:
        console.complain(f"Warning: {warning}")
    return plan


def _fingerprint(config: Mapping[str, Any]) -> str:
    return digest(json.dumps(config, default=str))
