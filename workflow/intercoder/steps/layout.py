"""Where a study's results lie. The rules ask here, and tell their steps."""

from dataclasses import dataclass
from pathlib import Path

from intercoder.files import digest


@dataclass(frozen=True)
class Layout:
    results: Path
    run_folders: bool = True

    def run(self, run: str) -> Path:
        return self.results / run if self.run_folders else self.results

    def log(self, name: str) -> Path:
        return self.results / "logs" / f"{name}.log"

    @property
    def question_set(self) -> Path:
        return self.results / "question_set"

    @property
    def units(self) -> Path:
        return self.results / "units.csv"

    @property
    def stage(self) -> Path:
        """Outside the results, so that reading the Snakefile leaves those as they are."""
        return Path(".snakemake/staged") / digest(str(self.results))[:12]

    @property
    def work(self) -> Path:
        """Intermediate files. They can be deleted, and their format may change."""
        return self.results / ".work"

    @property
    def activity(self) -> Path:
        return self.work / "activity"

    @property
    def open_scores(self) -> Path:
        return self.work / "open_scores"

    def of_run(self, run: str, name: str) -> Path:
        return self.work / "runs" / run / name

    def answers(self, run: str) -> Path:
        return self.of_run(run, "answers.csv")

    def variants(self, run: str) -> Path:
        return self.of_run(run, "variants")

    def receipt(self, job: str) -> Path:
        """A shard's job is named "<run>/<shard>"."""
        return self.work / "receipts" / f"{job}.json"
