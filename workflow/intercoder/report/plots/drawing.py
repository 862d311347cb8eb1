"""Moved to `style`."""

from intercoder.report.plots.style import on_model_coders, with_footnote

__all__ = ["on_model_coders", "with_footnote"]
