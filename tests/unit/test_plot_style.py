import numpy as np
from PIL import Image

from intercoder.report.plots.forest import Point, Series, forest
from intercoder.report.plots.style import label, new_figure, save, shade_cells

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


def test_shaded_cells_lie_at_their_row_and_column_from_the_top(tmp_path):
    figure = new_figure(3, 2)
    axes = figure.subplots()
    shares = np.array([[0, 1, 0], [np.nan, 0, 0]])
    shade_cells(axes, shares, "gray")
    axes.set_facecolor("red")
    save(figure, tmp_path / "cells.png")
    picture = Image.open(tmp_path / "cells.png").convert("RGB")

    def colour(row, column):
        x, y = axes.transData.transform((column, row))
        return picture.getpixel((int(x), picture.height - int(y)))

    assert axes.yaxis_inverted()
    assert [colour(0, 0), colour(0, 1), colour(1, 0)] == [(0, 0, 0), (255, 255, 255), (255, 0, 0)]


def test_a_point_lies_at_its_row_and_value_and_every_label_is_on_the_figure(tmp_path):
    points = {"a": Point(0.2, 0.1, 0.3), "b": Point(0.6, 0.5, 1)}
    figure = forest({"a": LONG, "b": "B", "c": "C"}, [Series("", points)], LONG * 2, LONG)
    save(figure, tmp_path / "forest.png")
    picture = Image.open(tmp_path / "forest.png").convert("RGB")
    boxes = {text.get_text(): text.get_window_extent() for text in figure.texts}

    def is_blue(tick, row):
        x, y = boxes[tick].intervalx.mean(), boxes[row].intervaly.mean()
        # Above the interval's line, where only the marker reaches.
        return picture.getpixel((int(x), picture.height - int(y) - 3)) == (0, 114, 178)

    assert [is_blue("0.6", "B"), is_blue("0.8", "B"), is_blue("0.6", "C")] == [True, False, False]
    assert "undefined" in boxes
    assert all(figure.bbox.contains(*corner) for box in boxes.values() for corner in box.corners())
