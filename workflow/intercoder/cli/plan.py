"""`intercoder plan`: how many texts people must code for a wanted precision."""

from pathlib import Path
from typing import Annotated

import typer

from intercoder import console
from intercoder.cli.config_file import ConfigArgument, load_config
from intercoder.errors import UserError


def plan(
    config_file: ConfigArgument = None,
    half_width: Annotated[
        float, typer.Option(help="The interval that you want: 0.05 is ± 5 points of a share.")
    ] = 0.05,
) -> None:
    """From the pilot: how many texts people must code for an interval, and what a model saves."""
    from intercoder.analysis.planning import needs
    from intercoder.humans.design import design_of
    from intercoder.humans.inclusion import read_inclusion
    from intercoder.report.planning import plan_lines
    from intercoder.steps.load_codings import read_codings
    from intercoder.steps.prepare import prepare
    from intercoder.steps.staging import scratch_stage
    from intercoder.study.study import Study

    if not 0 < half_width < float("inf"):
        raise UserError("--half-width: give a number above 0, such as 0.05 for ± 5 points.")
    with scratch_stage() as stage:
        planned = prepare(load_config(config_file), stage)
        if "ratings" not in planned.parts:
            raise UserError(
                "A plan needs a pilot that people have coded. Draw one with `intercoder sample`."
            )
        answers = {run: planned.layout.answers(run) for run in planned.runs}
        present: dict[str, Path] = {run: path for run, path in answers.items() if path.exists()}
        study = Study.model_validate(planned.study)
        codings = read_codings(study, stage.files, present, with_pilot=True)
        design = design_of(read_inclusion(stage.files["inclusion"]), codings.text_ids)
    lines = list(plan_lines(list(needs(codings, design, half_width)), codings, half_width))
    if lacking := [run for run in answers if run not in present]:
        lines.append(f"No answers yet from {', '.join(lacking)}: `intercoder run` gets them.")
    console.say("\n".join(lines))
