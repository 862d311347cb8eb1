"""Stands in for a job's process while the warm one does the work: `stand_in ADDRESS COMMAND…`.

It imports next to nothing, since every job pays for that.
"""

import os
import signal
import socket
import sys
from contextlib import suppress

from intercoder import console
from intercoder.warm import channel


def main(address: str, program: str, *arguments: str) -> None:
    # Not for a conda environment's Python, nor for several threads: libraries fix their number
    # as they load, and the warm process has one.
    is_script = program == sys.executable and len(arguments) == 1
    if is_script and os.environ.get("OMP_NUM_THREADS") == "1":
        order = channel.Order(arguments[0], os.getcwd(), dict(os.environ))
        if (status := _hand_over(bytes.fromhex(address), order)) is not None:
            sys.exit(status)
    os.execvp(program, [program, *arguments])


def _hand_over(address: bytes, order: channel.Order) -> int | None:
    """The job's exit status, or None if it was never begun."""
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
        f"{console.ERROR_MARK}A step was killed, perhaps for lack of memory. Every response so "
        "far is stored; run the same command to go on."
    )
    return 1


if __name__ == "__main__":
    main(*sys.argv[1:])
