"""The tables of results that a rule declares. Others in the folder may be old, or the user's."""

from intercoder.report.results import Results
from intercoder.steps.job import Job


class DeclaredResults(Results):
    def __init__(self, job: Job) -> None:
        super().__init__(job.params.results)
        self._declared = {*job.input.paths, *job.output.paths}

    def has(self, table: str) -> bool:
        return self.folder / f"{table}.csv" in self._declared
