import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image, ImageFilter, ImageOps

from intercoder.report.plots.drawing import on_model_coders, with_footnote
from intercoder.report.plots.forest import Point, Series, forest
from intercoder.report.plots.per_run import agreement_heatmap
from intercoder.report.plots.style import label, save
from intercoder.report.plots.words import Words

LONG = "Představitelé mezinárodních a neziskových organizací působících v oblasti číslo"


def test_long_labels_fit_and_stay_apart():
    labels = {label(f"{LONG} {number}") for number in range(40)}
    assert len(labels) == 40
    for one in labels:
        first, second = one.splitlines()
        assert first.startswith("Představitelé")
        assert max(len(first), len(second)) <= 36


def test_a_label_that_fits_is_whole():
    assert label("Dopad na palestinské civilisty") == "Dopad na palestinské civilisty"


def test_a_cell_of_the_heatmap_lies_at_its_text_and_question(tmp_path):
    shares = pd.DataFrame({"a": [0, np.nan], "b": [1, 0]}, index=["first", "second"])
    figure = agreement_heatmap(shares, {"a": "A", "b": "B"}, "run")
    save(figure, tmp_path / "cells.png")
    picture = Image.open(tmp_path / "cells.png").convert("RGB")
    boxes = {text.get_text(): text.get_window_extent() for text in figure.findobj(Text)}

    def colour(row, column):
        x, y = boxes[column].intervalx.mean(), boxes[row].intervaly.mean()
        return picture.getpixel((int(x), picture.height - int(y)))

    darkest, lightest = (colormaps["cividis"](share, bytes=True)[:3] for share in (0.0, 1.0))
    assert np.allclose([colour("first", "A"), colour("first", "B")], [darkest, lightest], atol=1)
    assert colour("second", "A") == (255, 255, 255)
    assert all(figure.bbox.contains(*corner) for box in boxes.values() for corner in box.corners())


def test_footnotes_stand_below_a_plot_that_stays_as_it_is(tmp_path):
    figure = forest({"a": "A"}, [Series("run", {"a": Point(0.2, 0.1, 0.3)})], "Title", "Axis")
    save(figure, tmp_path / "plain.png")
    notes = ["Short.", on_model_coders([f"{LONG[:30]} {number}" for number in range(9)])]
    save(with_footnote(with_footnote(figure, notes[0]), notes[1]), tmp_path / "noted.png")
    plain, noted = (np.asarray(Image.open(tmp_path / f"{name}.png")) for name in ("plain", "noted"))
    assert np.abs(plain.astype(int) - noted[: len(plain)]).mean() < 1
    first, second = (text.get_window_extent() for text in figure.findobj(Text)[-2:])
    assert len(noted) - len(plain) >= first.y1 > first.y0 >= second.y1
    assert all(figure.bbox.contains(*corner) for corner in second.corners())
    assert "".join(figure.findobj(Text)[-1].get_text().split()) == notes[1].replace(" ", "")


def test_a_point_lies_at_its_row_and_value_and_every_label_is_on_the_figure(tmp_path):
    points = {"a": Point(0.2, 0.1, 0.3), "b": Point(0.6, 0.5, 1)}
    figure = forest({"a": LONG, "b": "B", "c": "C"}, [Series("", points)], LONG * 2, LONG)
    save(figure, tmp_path / "forest.png")
    picture = Image.open(tmp_path / "forest.png").convert("RGB")
    boxes = {text.get_text(): text.get_window_extent() for text in figure.findobj(Text)}

    def is_blue(tick, row):
        x, y = boxes[tick].intervalx.mean(), boxes[row].intervaly.mean()
        # Above the interval's line, where only the marker reaches.
        return picture.getpixel((int(x), picture.height - int(y) - 3)) == (0, 114, 178)

    assert [is_blue("0.6", "B"), is_blue("0.8", "B"), is_blue("0.6", "C")] == [True, False, False]
    assert "undefined" in boxes
    assert all(figure.bbox.contains(*corner) for box in boxes.values() for corner in box.corners())


def ink(path, kind, x, words, **style):
    figure = Figure(figsize=(4, 3))
    figure.add_artist(kind(x, 0.5, words, **style))
    save(figure, path)
    return ImageOps.invert(Image.open(path).convert("L"))


@pytest.mark.parametrize("words", ["−0.25", "Type of office\n\nžádný $x$", "שלום سلام", "意见 x"])
@pytest.mark.parametrize(
    "style",
    [
        {"ha": "center", "va": "center"},
        {"ha": "right", "va": "center", "fontsize": 7},
        {"ha": "left", "va": "top", "fontweight": "bold", "color": "#555555"},
        {"ha": "center", "va": "top", "rotation": 90},
    ],
)
def test_words_look_as_matplotlib_sets_them(tmp_path, words, style):
    ours, theirs = (ink(tmp_path / "ink.png", kind, 0.5, words, **style) for kind in (Words, Text))
    assert np.allclose(ours.getbbox(), theirs.getbbox(), atol=4)
    assert np.mean(ours) == pytest.approx(np.mean(theirs), rel=0.05)
    blurred = [np.ravel(one.filter(ImageFilter.GaussianBlur(4))) for one in (ours, theirs)]
    assert np.corrcoef(blurred)[0, 1] > 0.9


@pytest.mark.parametrize(("x", "words"), [(0.5, ""), (0.5, " \n"), (np.nan, "nowhere")])
def test_words_without_letters_or_a_place_leave_no_ink(tmp_path, x, words):
    assert ink(tmp_path / "ink.png", Words, x, words, va="top").getbbox() is None
