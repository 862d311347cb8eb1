"""Local jobs run in forks of one process that has the libraries loaded: it saves a second each.

So a module of a step must not, while it loads, start a thread or import torch.
"""

import gc
import os
import pickle
import pkgutil
import signal
import socket
import sys
import threading
import traceback
import zlib
from contextlib import suppress
from typing import Any

_FOLDER = "INTERCODER_WORKERS"
_KILLED = "Intercoder: A step was killed, perhaps for lack of memory. Every response is stored."
_FOR_ASKING = "snakemake.iocontainers intercoder.steps.query intercoder.models.hosted"
# Loaded while the models are asked. Large libraries stand alone, so that no job waits for long.
_FOR_RESULTS = """intercoder.steps.merge scipy.special pandas intercoder.steps.statistics matplotlib
    matplotlib.axes intercoder.steps.merged intercoder.steps.plots intercoder.steps.methods
    intercoder.steps.page matplotlib.backends.backend_svg"""


def run_step(name: str, snakemake: Any) -> None:
    """What every script calls. To Snakemake this process is the job, wherever the work is done."""
    if _FOLDER in os.environ and snakemake.threads == 1:
        with socket.socket(socket.AF_UNIX) as worker:
            if not worker.connect_ex(_address()):
                socket.send_fds(worker, [b"\n"], [0, 1, 2])
                worker.sendall(pickle.dumps((name, snakemake, os.getcwd(), dict(os.environ))))
                for number in (signal.SIGINT, signal.SIGTERM):
                    signal.signal(number, lambda number, _: worker.send(bytes([number])))
                status = worker.recv(1)
                sys.exit(status[0] if status else _KILLED)
    pkgutil.resolve_name(name)(snakemake)


def start() -> None:
    """They end with this process. Only on Linux: the libraries of macOS do not survive a fork."""
    import tempfile

    if sys.platform != "linux":
        return
    # Only its owner can enter the folder, and a job sends its API key there.
    os.environ[_FOLDER], parent = tempfile.mkdtemp(prefix="intercoder-"), os.getpid()
    with suppress(OSError), socket.create_server(_address(), family=socket.AF_UNIX) as listener:
        if not os.fork():
            try:
                _serve(listener, parent)
                os.unlink(_address())
                os.rmdir(os.environ[_FOLDER])
            finally:
                os._exit(0)


def _address() -> str:
    """A job on a cluster, or in a conda environment, looks in vain and so does its own work."""
    return f"{os.environ[_FOLDER]}/{os.getsid(0)}-{zlib.crc32(os.fsencode(sys.prefix))}"


def _serve(listener: socket.socket, parent: int) -> None:
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for number in (signal.SIGINT, signal.SIGCHLD):
        signal.signal(number, signal.SIG_IGN)
    gc.disable()
    now, later = _FOR_ASKING.split(), _FOR_RESULTS.split()
    while os.getppid() == parent:
        listener.settimeout(1e-3 if now else 0.2)
        try:
            with listener.accept()[0] as job:
                if not os.fork():
                    _work(job)
            now, later = now + later, []
        except TimeoutError:
            # A job reports it, if it needs a module that does not load.
            with suppress(Exception):
                pkgutil.resolve_name(now.pop(0))


def _work(job: socket.socket) -> None:
    def pass_on_signals() -> None:
        with suppress(OSError):
            while number := orders.read(1):
                os.kill(os.getpid(), number[0])
        # The job is gone, so nothing more may be sent or written.
        os._exit(1)

    status = 1
    try:
        for number, stream in enumerate(socket.recv_fds(job, 1, 3)[1]):
            os.dup2(stream, number)
        name, snakemake, folder, environment = pickle.load(orders := job.makefile("rb"))
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        work = pkgutil.resolve_name(name)
        gc.freeze()
        gc.enable()
        threading.Thread(target=pass_on_signals, daemon=True).start()
        work(snakemake)
        status = 0
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            job.send(bytes([status]))
        os._exit(0)
