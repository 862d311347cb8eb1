"""What the sections of the report may read."""

from collections.abc import Callable, Collection, Mapping, Set
from dataclasses import dataclass, field

from intercoder.analysis.codings import Codings
from intercoder.report.results import Results
from intercoder.study.study import Study
from intercoder.study.unit import Unit


@dataclass(frozen=True)
class Page:
    study: Study
    results: Results
    # None in a study without a codebook.
    codings: Codings | None = None
    # The texts of a test part that is still sealed. No section may show or name them.
    hidden: Set[str] = field(default_factory=frozenset)
    # The units with these ids, where the study holds their text.
    texts: Callable[[Collection[str]], Mapping[str, Unit]] = lambda ids: {}
