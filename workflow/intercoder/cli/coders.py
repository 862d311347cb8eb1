"""The commands for working with human coders."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
