"""What the last steps do only once, done by the workers' process while the models are asked."""

import importlib
import io
import os
from collections.abc import Iterator

import pandas as pd
import pyreadstat

from intercoder.report.methods.documents import templates_of_methods
from intercoder.report.page.render import templates_of_page
from intercoder.report.plots.drawing import Drawing


def warm_up() -> Iterator[object]:
    """A little at a time, so that no job waits for long."""
    for kind in ("png", "svg"):
        Drawing(1, 1, "Title").figure.savefig(io.BytesIO(), format=kind)
        yield kind
    yield importlib.import_module("pandas.io.stata")
    pyreadstat.write_sav(pd.DataFrame({"number": [1.0]}), os.devnull)
    yield "sav"
    for templates in (templates_of_page(), templates_of_methods()):
        yield from map(templates.get_template, templates.list_templates(["j2"]))
