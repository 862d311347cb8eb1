"""What all plots share: colours that the colour-blind can tell apart, labels that fit, saving."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

# Okabe and Ito's palette. Each series also has a marker of its own, for print in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#999999")
MARKERS = ("o", "s", "^", "v", "P", "X", "*", "<")
HUMAN = "#000000"
THRESHOLD: dict[str, Any] = {"color": "#777777", "linestyle": "--", "linewidth": 0.8}
DPI = 160
_MOST_PIXELS = 16_000
_FORMAT_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"pil_kwargs": {"compress_level": 3}},
    ".svg": {"metadata": {"Date": None}},
}
_CJK_FONTS = ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "font.family": [
            "DejaVu Sans",
            *sorted(set(_CJK_FONTS) & set(font_manager.get_font_names())),
        ],
        # A label with two dollar signs is not a formula.
        "text.parse_math": False,
        # Hinting takes longer than drawing, and shows only at a screen's resolution.
        "text.hinting": "no_hinting",
        "figure.autolayout": False,
        "figure.constrained_layout.use": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "intercoder",
    }
)


def label(text: str, width: int = 36, lines: int = 2) -> str:
    """A long label loses its middle, since labels of a series often differ only at the end."""
    wrapped = textwrap.wrap(text, width) or [""]
    if len(wrapped) > lines:
        rest, kept = " ".join(wrapped[lines - 1 :]), width // 2
        wrapped[lines - 1 :] = [f"{rest[: kept - 1].rstrip()}…{rest[-kept:].lstrip()}"]
    return "\n".join(wrapped)


@contextmanager
def allowing_missing_glyphs() -> Iterator[None]:
    """The SVG keeps such a label as text, for the viewer's fonts to draw."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


def save(figure: Figure, *paths: Path) -> None:
    figure.set_dpi(min(DPI, _MOST_PIXELS / max(figure.get_size_inches())))
    with allowing_missing_glyphs():
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path, dpi=figure.dpi, **_FORMAT_OPTIONS[path.suffix])
