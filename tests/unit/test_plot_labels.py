from intercoder.report.plots.style import label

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
