import sys

import pytest

from intercoder.loading import postpone


@pytest.fixture
def library(tmp_path, monkeypatch):
    source = "from pathlib import Path\nPath('loaded').touch()\nclass Table: ROWS = 3\nNAME = 'n'\n"
    (tmp_path / "large_library.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    postpone("large_library", ["Table"])
    import large_library

    yield large_library
    del sys.modules["large_library"]


def test_asking_for_an_instance_loads_nothing(library, tmp_path):
    assert not isinstance("text", (library.Table, int))
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize(
    "use", [lambda one: one.NAME, lambda one: one.Table(), lambda one: one.Table.ROWS]
)
def test_after_any_use_it_is_the_real_library(library, use):
    early = library.Table
    use(library)
    real = sys.modules["large_library"].Table
    assert library.Table is real
    assert isinstance(real(), early)
    assert not isinstance("text", early)
    assert early().ROWS == 3
