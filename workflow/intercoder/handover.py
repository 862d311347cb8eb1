"""Stands in for Python on a job's script, and has a worker run it.

To Snakemake this process is the job. It starts without packages, and with the bare `_signal` and
`_socket`, whose wrappers would double its time.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys

FOLDER = "INTERCODER_WORKERS"
MODULE_BYTES = 100
_KILLED = "Intercoder: A step was killed, perhaps for lack of memory. Every response is stored."


def address() -> str:
    """A job on a cluster looks in vain, and so does its own work."""
    return f"{os.environ[FOLDER]}/{os.getsid(0)}"


def _hand_over(script: str) -> None:
    """Returns if the job has to do its own work."""
    with open(script, "rb") as file:
        _, package, rest = file.read().partition(b"\nfrom intercoder.steps.")
    if not package or os.environ.get("OMP_NUM_THREADS") != "1":
        return
    worker, module = _socket.socket(_socket.AF_UNIX), b"intercoder.steps." + rest.split()[0]
    streams = b"".join(stream.to_bytes(4, sys.byteorder) for stream in (0, 1, 2))
    try:
        worker.connect(address())
        worker.sendmsg(
            [module.ljust(MODULE_BYTES)], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)]
        )
        worker.sendall(marshal.dumps((script, os.getcwd(), dict(os.environ))))
    except OSError:
        return
    for number in (_signal.SIGINT, _signal.SIGTERM):
        _signal.signal(number, lambda number, _: worker.send(bytes([number])))
    try:
        status = worker.recv(1)
    except OSError:
        status = b""
    sys.exit(status[0] if status else _KILLED)


if __name__ == "__main__":
    _hand_over(sys.argv[1])
    os.execv(sys.executable, [sys.executable, sys.argv[1]])
