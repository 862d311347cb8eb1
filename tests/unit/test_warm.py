"""A job in the warm process behaves as it would in a process of its own."""

import contextlib
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from intercoder.warm import channel
from intercoder.warm.server import FOR_ASKING, FOR_RESULTS
from support.study import ROOT, environment

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a warm process")

OWNER = "from intercoder.warm.start import *; print(start_warm_process(), flush=True); input()"
REPORT = "import os; print(os.getppid())"
WAIT = "import os, time; print(os.getpid(), flush=True); time.sleep(100)"


class Warm:
    def __init__(self, folder):
        self.folder = folder
        self.owner = self._open([sys.executable, "-c", OWNER], stdin=subprocess.PIPE)
        self.prefix = shlex.split(self.owner.stdout.readline())
        (self.server,) = psutil.Process(self.owner.pid).children()

    def _open(self, command, env=None, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=environment(**env or {}), **streams, **options)

    def start(self, code, python=sys.executable, **env):
        (self.folder / "job.py").write_text(code)
        command = [*self.prefix, python, "job.py"]
        return self._open(command, {"OMP_NUM_THREADS": "1"} | env, cwd=self.folder)

    def run(self, code, **options):
        job = self.start(code, **options)
        return *job.communicate(timeout=100), job.returncode


@pytest.fixture
def warm(tmp_path):
    started = Warm(tmp_path)
    yield started
    started.owner.kill()
    started.owner.communicate()


def wait_for_end(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(3000):
            if process.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.01)
        pytest.fail(f"{process} lives on")


def test_a_job_has_its_own_folder_environment_streams_and_status(warm):
    code = (
        "import json, os, sys\n"
        "print(json.dumps([os.getppid(), os.getcwd(), os.environ.get('KEY')]))\n"
        "os.chdir('/'); print('žlutý', file=sys.stderr)\n"
    )
    for key in ({"KEY": "first"}, {}):
        printed, complained, status = warm.run(code, **key)
        assert json.loads(printed) == [warm.server.pid, str(warm.folder), key.get("KEY")]
        assert (complained, status) == ("žlutý\n", 0)
    assert warm.run("raise SystemExit(1)") == ("", "", 1)
    _, complained, status = warm.run("{}['lacking']")
    assert (complained.splitlines()[-1], status) == ("KeyError: 'lacking'", 1)


def test_jobs_share_no_state_and_no_random_numbers(warm):
    code = (
        "import random\nfrom intercoder import console\n"
        "console.say_once('once'); print(random.random())"
    )
    first, second = (warm.run(code)[0].split() for _ in range(2))
    assert first[0] == second[0] == "once"
    assert first[1] != second[1]


def test_other_jobs_run_in_their_own_process(warm):
    own = (f"{os.getpid()}\n", "", 0)
    assert warm.run(REPORT, OMP_NUM_THREADS="8") == own
    (warm.folder / "python").symlink_to(sys.executable)
    assert warm.run(REPORT, python="./python") == own
    assert "No module named 'intercoder.lacking'" in warm.run("from intercoder.lacking import a")[1]
    assert warm.run(REPORT) == (f"{warm.server.pid}\n", "", 0)

    warm.owner.kill()
    wait_for_end(warm.server)
    assert warm.run(REPORT) == own


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_job_that_is_asked_to_stop_may_finish_first(warm, number):
    job = warm.start(
        "import signal, sys, time\n"
        f"signal.signal({number}, lambda *_: (time.sleep(0.2), print('stored'), sys.exit(1)))\n"
        f"time.sleep(0.2)\n{WAIT}"
    )
    job.stdout.readline()
    job.send_signal(number)
    assert (*job.communicate(timeout=50), job.returncode) == ("stored\n", "", 1)


def test_a_killed_job_fails_and_leaves_no_worker(warm):
    job = warm.start(WAIT)
    os.kill(int(job.stdout.readline()), signal.SIGKILL)
    assert "killed, perhaps for lack of memory" in job.communicate(timeout=50)[1]
    assert job.returncode == 1

    job = warm.start(WAIT)
    worker = psutil.Process(int(job.stdout.readline()))
    job.kill()
    wait_for_end(worker)
    job.communicate()


def test_an_order_passes_only_between_processes_of_one_user(monkeypatch):
    other = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    first, second = socket.socketpair()
    with first, second:
        with pytest.raises(PermissionError):
            channel.send_order(first, channel.Order("job.py", ".", {"KEY": "secret"}))
        with pytest.raises(PermissionError):
            channel.receive_order(second)


def test_all_that_is_loaded_ahead_exists_and_survives_a_fork(warm):
    """torch does not: its threads and its GPU stay behind."""
    lines = [path.read_text().splitlines()[0] for path in ROOT.glob("workflow/scripts/*.py")]
    lines += [f"import {module}" for module in [*FOR_ASKING, *FOR_RESULTS]]
    lines += ["import os, sys", "print(os.getppid(), 'torch' in sys.modules)"]
    assert warm.run("\n".join(lines)) == (f"{warm.server.pid} False\n", "", 0)
