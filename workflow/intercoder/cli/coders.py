"""The commands for working with human coders."""

from collections.abc import Callable

from intercoder.cli.adjudicate import adjudicate
from intercoder.cli.check import check
from intercoder.cli.sample import sample

COMMANDS: tuple[Callable[..., None], ...] = (check, sample, adjudicate)
