"""10,000 requests, beside the limit of requests × latency ÷ concurrency and beside other tools.

python benchmarks/throughput.py [--latency 1] [--curator VENV] [--gabriel VENV] [--checkout DIR]

Each peer has an environment of its own, with bespokelabs-curator or openai-gabriel installed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from loopback import Loopback
from made_study import ENVIRONMENT, run, write_study

CONCURRENCY, TEXT_BYTES = 128, 2000
NOTHING_ELSEWHERE = {
    "TELEMETRY_ENABLED": "false",
    "CURATOR_VIEWER": "0",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_OFFLINE": "1",
}


def run_peer(script, python, url, tokenizers, folder):
    own = {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": url, "TIKTOKEN_CACHE_DIR": tokenizers}
    command = [python, Path(__file__).resolve().parent / "peers" / script, url, str(CONCURRENCY)]
    environment = ENVIRONMENT | NOTHING_ELSEWHERE | own
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def contenders(given, url):
    # Both peers count tokens, and would otherwise download the tables that curator brings along.
    bundled = given.curator.glob("lib/*/*/litellm/*/tokenizers") if given.curator else ()
    shared = url, str(next(iter(bundled), ""))
    found = {"Intercoder": run}
    if given.checkout:
        found[str(given.checkout)] = partial(run, checkout=given.checkout.resolve())
    found["a bare aiohttp loop"] = partial(run_peer, "bare_loop.py", sys.executable, *shared)
    for name in ("curator", "gabriel"):
        if venv := getattr(given, name):
            python = venv.absolute() / "bin/python"
            found[name] = partial(run_peer, f"with_{name}.py", python, *shared)
    return found


parser = argparse.ArgumentParser()
parser.add_argument("--latency", type=float, default=1.0)
parser.add_argument("--requests", type=int, default=10_000)
for flag in ("--curator", "--gabriel", "--checkout"):
    parser.add_argument(flag, type=Path)
given = parser.parse_args()
limit = given.requests * given.latency / CONCURRENCY
with Loopback(given.latency) as server:
    for name, work in contenders(given, server.url).items():
        with tempfile.TemporaryDirectory() as scratch:
            size = given.requests, TEXT_BYTES
            folder = write_study(Path(scratch), server.url, *size, concurrency=CONCURRENCY)
            started = time.monotonic()
            work(folder)
            seconds, seen = time.monotonic() - started, server.take()
        assert seen["distinct"] >= given.requests, seen
        print(
            f"{name}: {seconds:.1f} s, of which {seen['seconds']:.1f} s asking; "
            f"{given.requests / seconds:.0f} requests a second"
            + (f", {limit / seconds:.1%} of the limit" if limit else ""),
            flush=True,
        )
