"""A figure laid out by arithmetic, which is far quicker than axes and a layout engine."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, ScaledTranslation, Transform
from numpy.typing import ArrayLike

from intercoder.formats.names import some_of
from intercoder.report.axis import Span
from intercoder.report.plots.room import LEGEND_COLUMNS, LEGEND_LINE
from intercoder.report.plots.style import label
from intercoder.report.plots.words import Words

MARGIN = 0.1
# Left, top, right, bottom.
Box = tuple[float, float, float, float]
# Each name with the style of its line.
Legend = Iterable[tuple[str, dict[str, Any]]]
# An SVG with more boxes in one go holds them as a picture.
_MOST_DRAWN_BOXES = 2500


def _from_top_left(figure: Figure) -> Transform:
    corner = ScaledTranslation(0, 1, figure.transFigure)  # type: ignore[arg-type]
    return Affine2D().scale(1, -1) + figure.dpi_scale_trans + corner


def with_footnote(figure: Figure, words: str) -> Figure:
    """A plot is often shown without the report, so it carries its own caveats."""
    if words:
        width, height = figure.get_size_inches()
        note = label(words, int(15 * (width - 2 * MARGIN)), 4)
        figure.set_size_inches(width, height + MARGIN / 2 + 0.15 * len(note.splitlines()))
        style: dict[str, Any] = {"va": "top", "fontsize": 8, "color": "#555555"}
        figure.add_artist(Words(MARGIN, height, note, transform=_from_top_left(figure), **style))
    return figure


def on_model_coders(coders: Sequence[str]) -> str:
    """The footnote of every plot that speaks of humans."""
    if not coders:
        return ""
    return f"The ratings of {some_of(coders)} are model-labelled, and count here as humans’."


class Drawing:
    """Its places are in inches from the top left."""

    def __init__(self, width: float, height: float, title: str) -> None:
        self.figure = Figure(figsize=(width, height))
        self._inches = _from_top_left(self.figure)
        self.text(MARGIN, MARGIN, title, ha="left", va="top", fontsize=10.5)

    def text(self, x: float, y: float, words: str, **style: Any) -> None:
        centred: dict[str, Any] = {"ha": "center", "va": "center"}
        self.figure.add_artist(Words(x, y, words, transform=self._inches, **centred | style))

    def line(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        """NaN breaks it, so one line can be many."""
        self.figure.add_artist(Line2D(x, y, transform=self._inches, **style))

    def boxes(self, boxes: Iterable[Box], colours: Any, **style: Any) -> None:
        corners = [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)] for x0, y0, x1, y1 in boxes]
        self.shapes(corners, colours, rasterized=len(corners) > _MOST_DRAWN_BOXES, **style)

    def shapes(self, corners: Sequence[ArrayLike], colours: Any, **style: Any) -> None:
        self.figure.add_artist(
            PolyCollection(corners, facecolors=colours, transform=self._inches, **style)
        )

    def grid(self, left: float, top: float, cell: tuple[float, float], colours: Any) -> None:
        """`colours` is rows × columns × RGBA, and `cell` a width and a height."""
        rows, columns = colours.shape[:2]
        xs, ys = left + cell[0] * np.arange(columns), top + cell[1] * np.arange(rows)
        boxes = [(x, y, x + cell[0], y + cell[1]) for y in ys for x in xs]
        self.boxes(boxes, colours.reshape(-1, 4), antialiased=False)

    def legend(self, top: float, entries: Legend) -> None:
        for number, (name, style) in enumerate(entries):
            line, column = divmod(number, LEGEND_COLUMNS)
            x, y = 0.5 + 2.35 * column, top + LEGEND_LINE * (line + 0.5)
            self.line([x - 0.1, x, x + 0.1], [y] * 3, markevery=[1], **style)
            self.text(x + 0.18, y, label(name, 30, 1), ha="left")


class Panel:
    """A part of a drawing with values that rise from its foot."""

    def __init__(
        self, drawing: Drawing, box: Box, span: Span, title: str, show: Callable[[float], str]
    ) -> None:
        left, self._top, right, self._bottom = box
        self._span = span
        for tick in span.ticks:
            y = self.y(tick)
            drawing.line([left, right], [y, y], color="#e4e4e4", linewidth=0.8, zorder=0)
            drawing.text(left - MARGIN / 2, y, show(tick), ha="right")
        drawing.text(0.25, (self._top + self._bottom) / 2, title, rotation=90)

    def y(self, values: ArrayLike) -> Any:
        share = (np.asarray(values, float) - self._span.start) / (self._span.end - self._span.start)
        return self._bottom - share * (self._bottom - self._top)
