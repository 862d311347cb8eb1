"""Finds the config that a command works on."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intercoder.errors import UserError

if TYPE_CHECKING:
    from intercoder.study.config import Config

DEFAULTS = (Path("config/config.yaml"), Path("config.yaml"))

ConfigArgument = Annotated[
    Path | None,
    typer.Argument(metavar="[CONFIG]", help="The study's config; config/config.yaml by default."),
]


def find_config(given: Path | None) -> Path:
    found = given or next(filter(Path.exists, DEFAULTS), None)
    if found is None:
        raise UserError(
            f"{DEFAULTS[0]}: no such file here. Go to the study's folder, name a config, or start "
            "a study with `intercoder init DIR`."
        )
    return found


def load_config(given: Path | None) -> "Config":
    from intercoder.study.config import read_config

    return read_config(find_config(given))
