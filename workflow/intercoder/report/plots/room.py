"""How many inches titles, legends and labels take."""

import functools
from collections.abc import Sequence

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from intercoder.report.plots.style import allowing_missing_glyphs

TITLE_HEIGHT = 0.35
LEGEND_COLUMNS, LEGEND_LINE = 3, 0.2


def legend_height(entries: int) -> float:
    return LEGEND_LINE * -(-entries // LEGEND_COLUMNS)


def title_height(title: str) -> float:
    return TITLE_HEIGHT + 0.18 * title.count("\n")


def widest(labels: Sequence[str]) -> float:
    """In inches, at the usual size."""
    return max((_width(line) for label in labels for line in label.splitlines()), default=0)


@functools.lru_cache(maxsize=4096)
def _width(line: str) -> float:
    with allowing_missing_glyphs():
        return text_to_path.get_text_width_height_descent(line, FontProperties(), False)[0] / 72
