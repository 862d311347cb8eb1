"""Local jobs run in forks of one process that has the libraries loaded: it saves a second each.

So a module of a step must not, while it loads, start a thread or import torch.
"""

import gc
import itertools
import marshal
import os
import pkgutil
import runpy
import shlex
import shutil
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress

from intercoder import handover
from intercoder.handover import FOLDER, MODULE_BYTES, address

_FOR_ASKING = """snakemake.iocontainers snakemake.io encodings.idna intercoder.steps.query
    intercoder.models.hosted"""
# Loaded while the models are asked. Large libraries stand alone, so that no job waits for long.
_FOR_RESULTS = """intercoder.steps.merge pandas scipy.special intercoder.steps.statistics
    intercoder.steps.exports matplotlib matplotlib.axes intercoder.steps.merged
    intercoder.steps.plots intercoder.steps.methods intercoder.steps.page"""
# Without a job by then, the study is large and still being checked.
_SECONDS_BEFORE_RESULTS = 4


def shell_prefix() -> str | None:
    """Snakemake's usual one, after a function that hands scripts to the workers."""
    python = sys.executable
    can_name_function = shutil.which("bash") and "POSIXLY_CORRECT" not in os.environ
    if FOLDER not in os.environ or not can_name_function or shlex.quote(python) != python:
        return None
    is_script = "[[ $# = 1 && $1 = */.snakemake/scripts/* ]]"
    stand_in = f'exec {python} -I -S {shlex.quote(handover.__file__)} "$1"'
    body = f'{is_script} && {stand_in}; command {python} "$@"'
    return f"function {python} {{ {body}; }}; set -euo pipefail;"


def start(*, asks_models: bool = True) -> None:
    """They end with this process. Only on Linux: the libraries of macOS do not survive a fork."""
    if sys.platform != "linux":
        return
    # Only its owner can enter the folder, and a job sends its API key there.
    os.environ[FOLDER], parent = tempfile.mkdtemp(prefix="intercoder-"), os.getpid()
    with suppress(OSError), socket.create_server(address(), family=socket.AF_UNIX) as listener:
        if not os.fork():
            try:
                _serve(listener, parent, asks_models)
                shutil.rmtree(os.environ[FOLDER])
            finally:
                os._exit(0)
        return
    # As when the folder's path is too long for a socket. Jobs then do their own work.
    shutil.rmtree(os.environ.pop(FOLDER))


def _serve(listener: socket.socket, parent: int, asks_models: bool) -> None:
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for number in (signal.SIGINT, signal.SIGCHLD):
        signal.signal(number, signal.SIG_IGN)
    gc.disable()
    chores: Iterator[object] = map(pkgutil.resolve_name, _FOR_ASKING.split() * asks_models)
    due = time.monotonic() + _SECONDS_BEFORE_RESULTS * asks_models
    jobs, is_busy, is_due = 0, True, True

    def for_results() -> Iterator[object]:
        yield from map(pkgutil.resolve_name, _FOR_RESULTS.split())
        # It pays only while a first job keeps the others waiting.
        if asks_models and jobs < 2:
            warm_up = pkgutil.resolve_name("intercoder.steps.warm_up:warm_up")
            yield from itertools.takewhile(lambda _: jobs < 2, warm_up())

    while os.getppid() == parent:
        if is_due and (jobs or time.monotonic() >= due):
            chores, is_busy, is_due = itertools.chain(chores, for_results()), True, False
        listener.settimeout(1e-3 if is_busy else 0.2)
        try:
            with listener.accept()[0] as job:
                _fork_for(job)
            jobs += 1
        except TimeoutError:
            # A job reports it, if it needs a module that does not load.
            with suppress(Exception):
                is_busy = next(chores, None) is not None


def _fork_for(job: socket.socket) -> None:
    message, streams, *_ = socket.recv_fds(job, MODULE_BYTES, 3)
    # Loaded here, it is loaded for every later job too.
    with suppress(Exception):
        pkgutil.resolve_name(message.decode().strip())
    if not os.fork():
        _work(job, streams)
    for stream in streams:
        os.close(stream)


def _work(job: socket.socket, streams: list[int]) -> None:
    def pass_on_signals() -> None:
        with suppress(OSError):
            while number := orders.read(1):
                os.kill(os.getpid(), number[0])
        # The job is gone, so nothing more may be sent or written.
        os._exit(1)

    status = 1
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        script, folder, environment = marshal.load(orders := job.makefile("rb"))
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        gc.freeze()
        gc.enable()
        threading.Thread(target=pass_on_signals, daemon=True).start()
        runpy.run_path(script, run_name="__main__")
        status = 0
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            job.send(bytes([status]))
        os._exit(0)
