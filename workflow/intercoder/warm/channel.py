"""What a job's stand-in and the warm process say to each other."""

import json
import os
import socket
import struct
from typing import NamedTuple

_STANDARD_STREAMS = (0, 1, 2)
_CREDENTIALS = struct.Struct("iII")


class Order(NamedTuple):
    """A job's script, with all that it would have inherited as a process of its own."""

    script: str
    folder: str
    environment: dict[str, str]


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
