"""Where each file of a study's results lies. The rules and the steps both ask here."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Layout:
    results: Path
    run_folders: bool = True

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Layout":
        return cls(Path(config["results"]), config["run_folders"])

    def run(self, run: str) -> Path:
        return self.results / run if self.run_folders else self.results

    def log(self, name: str) -> Path:
        return self.results / "logs" / f"{name}.log"

    @property
    def plots(self) -> Path:
        return self.results / "plots"

    @property
    def work(self) -> Path:
        """Intermediate files. They can be deleted, and their format may change."""
        return self.results / ".work"

    @property
    def plan(self) -> Path:
        return self.work / "plan.json"

    @property
    def study(self) -> Path:
        return self.work / "study.json"

    @property
    def activity(self) -> Path:
        return self.work / "activity"

    @property
    def metadata(self) -> Path:
        return self.work / "metadata.jsonl"

    @property
    def empty_texts(self) -> Path:
        return self.work / "empty_texts.json"

    @property
    def ratings(self) -> Path:
        return self.work / "ratings.csv"

    @property
    def gold(self) -> Path:
        return self.work / "gold.csv"

    @property
    def inclusion(self) -> Path:
        return self.work / "inclusion.csv"

    def texts(self, shard: str) -> Path:
        return self.work / "texts" / f"{shard}.jsonl"

    def run_work(self, run: str) -> Path:
        return self.work / "runs" / run

    def spec(self, run: str) -> Path:
        return self.run_work(run) / "spec.json"

    def last_tried(self, run: str) -> Path:
        return self.run_work(run) / "last_tried.json"

    def prompts(self, run: str, shard: str) -> Path:
        return self.run_work(run) / "prompts" / f"{shard}.jsonl"

    def batches_done(self, run: str) -> Path:
        return self.run_work(run) / "batches.json"

    def shard_answers(self, run: str, shard: str) -> Path:
        return self.run_work(run) / "answers" / f"{shard}.csv"

    def shard_requests(self, run: str, shard: str) -> Path:
        return self.run_work(run) / "requests" / f"{shard}.csv"

    def receipt(self, run: str, shard: str) -> Path:
        return self.run_work(run) / "receipts" / f"{shard}.json"

    def given_answers(self, run: str) -> Path:
        return self.run_work(run) / "given.csv"

    def given_requests(self, run: str) -> Path:
        return self.run_work(run) / "given_requests.csv"

    def answers(self, run: str) -> Path:
        return self.run_work(run) / "answers.csv"
