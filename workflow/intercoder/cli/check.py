"""`intercoder check`: reads a whole study, and sends and changes nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from intercoder import console
from intercoder.cli.config_file import ConfigArgument, load_config
from intercoder.errors import Problems, count_of
from intercoder.files import read_json

if TYPE_CHECKING:
    from intercoder.study.config import Config


def check(config_file: ConfigArgument = None) -> None:
    """List every problem in a study's files, then its texts, coders and overlap. Sends nothing."""
    from intercoder.steps.prepare import prepare
    from intercoder.steps.staging import scratch_stage

    config, problems = load_config(config_file), Problems()
    with scratch_stage() as stage:
        with problems.collecting():
            prepare(config, stage, problems)
        overview = list(_overview(config, stage.files))
    # `prepare` raises what it has collected, so a line can come twice.
    errors = list(dict.fromkeys(problems.errors))
    for kind, lines in (("Error", errors), ("Warning", problems.warnings)):
        for line in lines:
            console.complain(f"{kind}: {line}")
    found = f"{count_of(len(errors), 'error')}, {count_of(len(problems.warnings), 'warning')}."
    verdict = "Correct the errors, and check again." if errors else "The study is ready to run."
    console.say(
        "\n".join([*[""] * bool(errors or problems.warnings), *overview, f"{found} {verdict}"])
    )
    if errors:
        raise typer.Exit(1)


def _overview(config: "Config", staged: dict[str, Path]) -> Iterator[str]:
    """As far as the files could be read."""
    from intercoder.coding.load_study import load_study
    from intercoder.humans.overview import describe_sample
    from intercoder.steps.metadata import read_metadata
    from intercoder.steps.split import sample_facts

    if "metadata" in staged:
        metadata = read_metadata(staged["metadata"])
        columns = ", ".join(name for name, cells in metadata.columns.items() if any(cells))
        yield f"Texts: {len(metadata):,}" + (f", with the metadata {columns}" if columns else "")
    if questions := load_study(config, Problems()).questions:
        yield "Questions: " + ", ".join(f"{one.id} ({one.type})" for one in questions)
    if config.runs:
        yield f"Runs: {', '.join(config.runs)}"
    if facts := sample_facts(staged.get("split")):
        yield describe_sample(facts)
    if "overview" in staged:
        yield from read_json(staged["overview"])
