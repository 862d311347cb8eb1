import pytest
from hypothesis import settings

from support.server import ChatServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def server():
    with ChatServer() as started:
        yield started


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    """Paths in a config are relative to the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "end_to_end":
            item.add_marker(pytest.mark.slow)
