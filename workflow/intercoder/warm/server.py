"""The warm process: it loads libraries while nothing else asks for it, and forks for each job."""

import gc
import importlib
import os
import re
import runpy
import select
import signal
import socket
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from intercoder.warm import channel

_RENDER = "intercoder.steps.render"
FOR_ASKING = [
    "snakemake.iocontainers",
    _RENDER,
    "intercoder.steps.query",
    "aiohttp",
    "intercoder.models.hosted",
    "genai_prices.data",
]
# Loaded while the models are asked. Large libraries stand alone, so that no job waits for long.
FOR_RESULTS = [
    "intercoder.steps.merge",
    "scipy.special",
    "pandas",
    "intercoder.steps.statistics",
    "intercoder.report.plots.study",
    "intercoder.steps.merged",
    "intercoder.steps.run_files",
    "intercoder.formats.exports",
    "intercoder.report.page.build",
    "intercoder.report.methods.build",
    "matplotlib.backends.backend_svg",
]
_OWN_IMPORT = re.compile(r"^from (intercoder\S*) import", re.MULTILINE)
# As Snakemake sets them for a job with one thread.
_THREAD_COUNTS = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")


def serve(listener: socket.socket) -> None:
    """Until standard input closes."""
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_COUNTS})
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.disable()
    to_load = list(FOR_ASKING)
    while True:
        ready, _, _ = select.select([sys.stdin, listener], [], [], 0 if to_load else None)
        if sys.stdin in ready:
            return
        # A job that cannot start here runs in its own process, and reports its own error.
        with suppress(Exception):
            if not ready:
                importlib.import_module(to_load.pop(0))
            elif _RENDER not in _start_job(listener):
                to_load += FOR_RESULTS


def _start_job(listener: socket.socket) -> list[str]:
    """Returns the modules of its script, which are loaded first so that later jobs have them."""
    with listener.accept()[0] as connection:
        order, streams = channel.receive_order(connection)
        try:
            modules = _OWN_IMPORT.findall(Path(order.folder, order.script).read_text("utf-8"))
            for module in modules:
                importlib.import_module(module)
            gc.freeze()
            if not os.fork():
                listener.close()
                _work(connection, order, streams)
        finally:
            for stream in streams:
                os.close(stream)
    return modules


def _work(connection: socket.socket, order: channel.Order, streams: list[int]) -> NoReturn:
    """Tells the stand-in its process id, and in the end its exit status."""
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.chdir(order.folder)
        os.environ.clear()
        os.environ.update(order.environment)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        gc.enable()
        connection.sendall(b"%d\n" % os.getpid())
        threading.Thread(target=_stop_with_stand_in, args=[connection], daemon=True).start()
        status = _status_of(order)
        sys.stdout.flush()
        sys.stderr.flush()
        connection.sendall(b"%d\n" % status)
    finally:
        os._exit(0)


def _status_of(order: channel.Order) -> int:
    try:
        runpy.run_path(order.script, run_name="__main__")
    except SystemExit as stop:
        return int(bool(stop.code))
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _stop_with_stand_in(connection: socket.socket) -> None:
    """To Snakemake that process is the job, so nothing may be sent or written once it is gone."""
    with suppress(OSError):
        connection.recv(1)
    os._exit(1)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    # Unloading the libraries would take another half second.
    os._exit(0)
