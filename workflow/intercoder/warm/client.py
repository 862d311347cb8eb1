"""What a rule's script calls. It imports next to nothing, since every job pays for that."""

import importlib
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from intercoder import console
from intercoder.warm import channel


def run_step(step: str, snakemake: Any) -> None:
    """Runs the step "module:function": in the warm process if there is one, else in this one."""
    arguments = [snakemake.config, snakemake.log[0], dict(snakemake.wildcards.items())]
    order = channel.Order(step, arguments, os.getcwd(), dict(os.environ))
    # Libraries fix their number of threads as they load, and the warm process has one.
    status = _hand_over(order) if snakemake.threads == 1 else None
    if status is None:
        load_step(step)(*arguments)
    else:
        sys.exit(status)


def load_step(step: str) -> Callable[..., None]:
    module, _, name = step.partition(":")
    function: Callable[..., None] = getattr(importlib.import_module(module), name)
    return function


def _hand_over(order: channel.Order) -> int | None:
    """The job's exit status, or None if it was never begun."""
    if not (address := channel.address()):
        return None
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
        try:
            connection.connect(address)
            channel.send_order(connection, order)
            worker = int(replies.readline())
        except (OSError, ValueError):
            return None

        def pass_on(number: int, _: object) -> None:
            """And keep waiting: the worker stores the responses that are under way."""
            with suppress(ProcessLookupError):
                os.kill(worker, number)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, pass_on)
        if status := replies.readline():
            return int(status)
    console.complain(
        f"{console.ERROR_MARK}The step {order.step.partition(':')[2]} was killed, perhaps for lack "
        "of memory. Every response so far is stored; run the same command to go on."
    )
    return 1
