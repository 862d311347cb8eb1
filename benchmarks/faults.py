"""Faulty replies, kills and a full disk, each against a clean run. The last part needs root.

python benchmarks/faults.py
"""

import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from loopback import Loopback
from made_study import run, start, write_study

TEXTS, CONCURRENCY, KILLS = 2000, 16, 20


def results(folder):
    """Every table, page and picture. requests.csv holds the time of each response."""
    root = folder / "results"
    names = (path.relative_to(root) for path in root.rglob("*.*") if path.is_file())
    return {
        name: (root / name).read_bytes()
        for name in names
        if name.parts[0] not in ("logs", ".work")
        and name.name not in ("requests.csv", ".snakemake_timestamp")
    }


def compare(folder, clean):
    ours = results(folder)
    differing = sorted(str(name) for name in clean | ours if clean.get(name) != ours.get(name))
    return f"{len(clean) - len(differing)} of {len(clean)} files equal a clean run's {differing}"


def kill_often(folder, server):
    """Half the kills fall while requests are under way, the others at any moment."""
    draw, most_repeated, repeated_before = random.Random(1), 0, 0
    for kill in range(KILLS):
        sent = server.take(keep=True)["requests"]
        process = start(folder, start_new_session=True)
        if kill < KILLS // 2:
            while server.take(keep=True)["requests"] < sent + 2 * CONCURRENCY:
                time.sleep(0.02)
        time.sleep(draw.uniform(0, 0.3) if kill < KILLS // 2 else draw.uniform(0.2, 7))
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        seen = server.take(keep=True)
        repeated = seen["requests"] - seen["distinct"]
        most_repeated, repeated_before = max(most_repeated, repeated - repeated_before), repeated
    run(folder)
    seen = server.take()
    return max(most_repeated, seen["requests"] - seen["distinct"] - repeated_before), seen


def fill_the_disk(folder, server):
    cache = folder / "resources/responses"
    cache.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", cache], check=True)
    try:
        assert start(folder).wait()
        print((folder / "console.txt").read_text())
        subprocess.run(["mount", "-o", "remount,size=50m", cache], check=True)
        run(folder)
        return server.take()
    finally:
        subprocess.run(["umount", cache], check=True)


with tempfile.TemporaryDirectory() as scratch, Loopback(0.05) as server:

    def study(name):
        return write_study(Path(scratch) / name, server.url, TEXTS, 1000, concurrency=CONCURRENCY)

    run(folder := study("clean"))
    clean = results(folder)

    server.take(fault_share=0.2)
    run(folder := study("faulty"))
    print(f"20% faults: {server.take(fault_share=0)}; {compare(folder, clean)}")

    most, seen = kill_often(folder := study("killed"), server)
    print(f"{KILLS} kills: {seen}, at most {most} repeated per kill; {compare(folder, clean)}")

    if os.geteuid() == 0:
        seen = fill_the_disk(folder := study("full"), server)
        print(f"full disk: {seen}; {compare(folder, clean)}")
