"""Starts the warm process."""

import os
import shlex
import socket
import subprocess
import sys


def start_warm_process() -> str:
    """Returns the words that, put before a job's command, run it there. It ends with this process.

    Only on Linux: the system libraries of macOS do not survive a fork.
    """
    if sys.platform != "linux":
        return ""
    python = [sys.executable, "-P", "-m"]
    # The writing end stays open for as long as this process lives.
    lifeline, _ = os.pipe()
    with socket.socket(socket.AF_UNIX) as listener:
        # A name without a file, so a kill leaves nothing behind. Jobs can queue from now on.
        listener.bind("")
        listener.listen()
        subprocess.Popen(
            [*python, "intercoder.warm.server", str(listener.fileno())],
            stdin=lifeline,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
        os.close(lifeline)
        return shlex.join([*python, "intercoder.warm.stand_in", listener.getsockname().hex()])
