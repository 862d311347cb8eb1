"""How a job's script finds the warm process, and what the two say to each other."""

import json
import os
import socket
import struct
import subprocess
import sys
from typing import Any, NamedTuple

_ADDRESS = "INTERCODER_WARM_PROCESS"
_STANDARD_STREAMS = (0, 1, 2)
_CREDENTIALS = struct.Struct("iII")


class Order(NamedTuple):
    """A job, with all that it would have inherited as a process of its own."""

    # "module:function"
    step: str
    arguments: list[Any]
    folder: str
    environment: dict[str, str]


def start() -> None:
    """Starts the warm process, unless there is one. It ends when this process does.

    Only on Linux: the system libraries of macOS do not survive a fork.
    """
    if sys.platform != "linux" or _ADDRESS in os.environ:
        return
    # The writing end stays open for as long as this process lives.
    lifeline, _ = os.pipe()
    with socket.socket(socket.AF_UNIX) as listener:
        # A name without a file, so a kill leaves nothing behind. Jobs can queue from now on.
        listener.bind("")
        listener.listen()
        command = [sys.executable, "-P", "-m", "intercoder.warm.server", str(listener.fileno())]
        subprocess.Popen(
            command,
            stdin=lifeline,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
        os.environ[_ADDRESS] = f"{listener.getsockname().hex()} {sys.executable}"
    os.close(lifeline)


def forget() -> None:
    os.environ.pop(_ADDRESS, None)


def address() -> bytes | None:
    """None too for another Python, such as that of a rule's conda environment."""
    name, _, python = os.environ.get(_ADDRESS, "").partition(" ")
    return bytes.fromhex(name) if python == sys.executable else None


def send_order(connection: socket.socket, order: Order) -> None:
    _check_user(connection)
    socket.send_fds(connection, [b"\n"], _STANDARD_STREAMS)
    connection.sendall(json.dumps(order).encode() + b"\n")


def receive_order(connection: socket.socket) -> tuple[Order, list[int]]:
    """With the job's standard input, output and error."""
    _check_user(connection)
    _, streams, _, _ = socket.recv_fds(connection, 1, len(_STANDARD_STREAMS))
    try:
        with connection.makefile("rb") as lines:
            return Order(*json.loads(lines.readline())), streams
    except Exception:
        for stream in streams:
            os.close(stream)
        raise


def _check_user(connection: socket.socket) -> None:
    """A socket without a file has no permissions, and an order holds the API key."""
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    if _CREDENTIALS.unpack(peer)[1] != os.geteuid():
        raise PermissionError("the other end belongs to another user")
