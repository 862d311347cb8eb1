"""`intercoder archive`."""

from pathlib import Path
from typing import Annotated

import typer

from intercoder import console
from intercoder.cli.config_file import ConfigArgument, load_config
from intercoder.errors import UserError

WithoutTexts = Annotated[
    bool, typer.Option("--without-texts", help="Leave out texts, prompts, replies and quotations.")
]


def archive(
    output: Annotated[Path, typer.Argument(metavar="OUT.zip", help="The file to write.")],
    config_file: ConfigArgument = None,
    without_texts: WithoutTexts = False,
) -> None:
    """Pack a finished study into a replication package that reproduces it offline."""
    from intercoder.archive.build import build_archive

    if output.suffix.lower() != ".zip" or output.is_dir():
        raise UserError(f"{output}: name the archive first, as in `intercoder archive study.zip`.")
    console.say(build_archive(load_config(config_file), output, without_texts=without_texts))
