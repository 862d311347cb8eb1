"""A question set's files and jobs. Light to import, since the rules ask here too."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from intercoder.steps.layout import Layout


@dataclass(frozen=True)
class Places:
    layout: Layout

    def result(self, name: str) -> Path:
        return self.layout.results / "question_set" / name

    def tables(self, *names: str) -> list[Path]:
        return [self.result(f"{name}.csv") for name in names]

    def work(self, name: str) -> Path:
        return self.layout.work / "question_set" / f"{name}.json"

    def requests(self, job: str) -> Path:
        return self.result("requests") / f"{job}.csv"

    def receipt(self, job: str) -> Path:
        return self.work(f"receipts/{job}")

    def plots(self, topic: str) -> Path:
        return self.result("plots") / topic


@dataclass(frozen=True)
class Jobs:
    """The jobs that ask models, as staging lists them among a plan's parts."""

    parts: list[str]

    def named(self, prefix: str) -> list[str]:
        """Without the prefix."""
        prefix = f"asks:{prefix}"
        return [part.removeprefix(prefix) for part in self.parts if part.startswith(prefix)]

    def if_local(self, job: str, local: int, hosted: int) -> Callable[[Mapping[str, str]], int]:
        """A rule's resource, by whether the job runs a model itself."""
        return lambda wildcards: (
            local if f"local:{job.format(**wildcards)}" in self.parts else hosted
        )

    def on_login_node(self, prefix: str) -> bool:
        is_local = any(part.startswith(f"local:{prefix}") for part in self.parts)
        return "login_node" in self.parts and not is_local
