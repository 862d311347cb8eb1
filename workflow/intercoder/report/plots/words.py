"""Text that a PNG draws from outlines kept for each letter, in a fraction of the usual time."""

import functools
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

# In sizes of the font, as matplotlib sets DejaVu Sans.
_ASCENT, _LINE_GAP = 0.76, 0.2
_BEFORE_ANCHOR = {"left": 0.0, "bottom": 0.0, "center": 0.5, "right": 1.0, "top": 1.0}
_OUTLINES: dict[Any, Any] = {}


class Words(Text):
    """In an SVG it stays text."""

    def draw(self, renderer: RendererBase) -> None:
        if not isinstance(renderer, RendererAgg):
            super().draw(renderer)
            return
        letters, place = self._set()
        place.scale(float(self.get_fontsize()) * renderer.dpi / 72)
        place.translate(*self.get_transform().transform(self.get_position()))
        pen = renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        renderer.draw_path(pen, letters, place, to_rgba(self.get_color()))  # type: ignore[no-untyped-call]

    def _set(self) -> tuple[Path, Affine2D]:
        """The lines around their middle, and what turns and aligns them. In sizes of the font."""
        across = _BEFORE_ANCHOR[self.get_horizontalalignment()]
        up = _BEFORE_ANCHOR[self.get_verticalalignment()]
        lines = [_line(one, self.get_fontweight()) for one in self.get_text().split("\n")]
        gap = _LINE_GAP * (len(lines) > 1)
        width, height = max(own for _, own in lines), len(lines) * (1 + gap)
        top = height / 2 - gap / 2 - _ASCENT
        vertices = [
            path.vertices + np.array([(width - own) * across - width / 2, top - row * (1 + gap)])
            for row, (path, own) in enumerate(lines)
        ]
        letters = Path(np.concatenate(vertices), np.concatenate([path.codes for path, _ in lines]))
        turn = Affine2D().rotate_deg(self.get_rotation())
        box = np.abs(turn.get_matrix()[:2, :2]) @ (width, height)
        return letters, turn.translate(*box * (0.5 - across, 0.5 - up))


def width_of(line: str) -> float:
    """In sizes of the font."""
    return _line(line, "normal")[1]


@functools.cache
def _font_files(weight: Any) -> tuple[str, ...]:
    families = rcParams["font.family"]
    return tuple(findfont(FontProperties(family=[one], weight=weight)) for one in families)


@functools.lru_cache(maxsize=4096)
def _line(text: str, weight: Any) -> tuple[Path, float]:
    """Its outline and its width, in sizes of the font."""
    font = get_font(_font_files(weight))
    font.clear()
    font.set_size(text_to_path.FONT_SCALE, text_to_path.DPI)
    glyphs, *_ = text_to_path.get_glyphs_with_font(font, text, _OUTLINES)
    placed = [np.add(_OUTLINES[name][0], (x, y)) for name, x, y, _ in glyphs]
    vertices = np.concatenate([np.empty((0, 2)), *placed]) / text_to_path.FONT_SCALE
    codes = np.concatenate([[], *(_OUTLINES[name][1] for name, *_ in glyphs)])
    return Path(vertices, codes), vertices[:, 0].max(initial=0)
