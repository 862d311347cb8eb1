"""How many inches titles, legends and labels take."""

from collections.abc import Sequence

from matplotlib import rcParams

from intercoder.report.plots.style import allowing_missing_glyphs
from intercoder.report.plots.words import width_of

TITLE_HEIGHT = 0.35
LEGEND_COLUMNS, LEGEND_LINE = 3, 0.2


def legend_height(entries: int) -> float:
    return LEGEND_LINE * -(-entries // LEGEND_COLUMNS)


def title_height(title: str) -> float:
    return TITLE_HEIGHT + 0.18 * title.count("\n")


def widest(labels: Sequence[str]) -> float:
    """In inches, at the usual size."""
    with allowing_missing_glyphs():
        widths = [width_of(line) for label in labels for line in label.splitlines()]
    return max(widths, default=0) * float(rcParams["font.size"]) / 72
