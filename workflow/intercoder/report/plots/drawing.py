"""A figure laid out by arithmetic, which is far quicker than axes and a layout engine."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from intercoder.report.plots.style import allowing_missing_glyphs

MARGIN = 0.1
TITLE_HEIGHT = 0.35
# Left, top, right, bottom.
Box = tuple[float, float, float, float]


class Drawing:
    """Its places are in inches from the top left."""

    def __init__(self, width: float, height: float, title: str) -> None:
        self.figure = Figure(figsize=(width, height))
        self._inches = Affine2D().scale(1, -1).translate(0, height) + self.figure.dpi_scale_trans
        self.text(MARGIN, MARGIN, title, ha="left", va="top", fontsize=10.5)

    def text(self, x: float, y: float, words: str, **style: Any) -> None:
        centred: dict[str, Any] = {"ha": "center", "va": "center"}
        self.figure.text(x, y, words, transform=self._inches, **centred | style)

    def line(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        """NaN breaks it, so one line can be many."""
        self.figure.add_artist(Line2D(x, y, transform=self._inches, **style))

    def boxes(self, boxes: Iterable[Box], colours: Any, **style: Any) -> None:
        corners = [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)] for x0, y0, x1, y1 in boxes]
        self.figure.add_artist(
            PolyCollection(corners, facecolors=colours, transform=self._inches, **style)
        )


def title_height(title: str) -> float:
    return TITLE_HEIGHT + 0.18 * title.count("\n")


def widest(labels: Sequence[str]) -> float:
    """In inches, at the usual size."""
    return max((_width(line) for label in labels for line in label.splitlines()), default=0)


@functools.lru_cache(maxsize=4096)
def _width(line: str) -> float:
    with allowing_missing_glyphs():
        return text_to_path.get_text_width_height_descent(line, FontProperties(), False)[0] / 72
