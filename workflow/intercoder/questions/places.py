"""Where a question set's files lie. Light to import, since the rules ask here too."""

from dataclasses import dataclass
from pathlib import Path

from intercoder.pipeline.layout import Layout


@dataclass(frozen=True)
class Places:
    layout: Layout

    def result(self, name: str) -> Path:
        return self.layout.results / "question_set" / name

    def work(self, name: str) -> Path:
        return self.layout.work / "question_set" / f"{name}.json"

    def requests(self, job: str) -> Path:
        return self.result("requests") / f"{job}.csv"

    def receipt(self, job: str) -> Path:
        return self.work(f"receipts/{job}")

    def plots(self, topic: str) -> Path:
        return self.result("plots") / topic
