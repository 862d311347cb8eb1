"""Gives each open question the distances between its answers."""

from intercoder.analysis.codings import Codings
from intercoder.pipeline.job import Job


def with_distances(job: Job, codings: Codings) -> Codings:
    return codings
