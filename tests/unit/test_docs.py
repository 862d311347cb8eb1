"""The manual says what the product does."""

import re

import pytest
import yaml

from intercoder.discourseer.placeholders import placeholders
from intercoder.discourseer.prompt_schema import read_prompt_schema
from intercoder.study.codebook import Question
from intercoder.study.config import Config
from intercoder.study.model_config import RunConfig
from support.study import ROOT, shared

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "config/README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def read(name):
    return (ROOT / name).read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", read(name), re.S)


def test_every_config_key_is_described():
    named = set(re.findall(r"`(\w+)`", read("config/README.md")))
    assert (Config.model_fields.keys() | RunConfig.model_fields.keys()) - named == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_python_example_runs():
    (example,) = blocks("docs/python_api.md", "python")
    names = {}
    exec(example, names)
    assert names["verdicts"]["verdict"].tolist() == ["undecided"]


def test_the_config_for_an_experiment_asks_as_its_flags_do():
    (example,) = blocks("docs/discourseer.md", "yaml")
    run = yaml.safe_load(example)["runs"]["model"]
    schema = read_prompt_schema(shared("discourseer/tiny") / run.pop("template"))
    assert run == schema.run_settings()


def test_every_format_string_is_listed():
    names = placeholders([Question(id="q", options=["a", "b"])])
    listed = set(re.findall(r"`(\w+)`", read("docs/discourseer.md")))
    assert {name for name in names if "prompt" not in name} <= listed
