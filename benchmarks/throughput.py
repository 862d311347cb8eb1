"""Speed against the limit of requests × latency ÷ concurrency, and against a bare SDK loop.

python benchmarks/throughput.py limit
python benchmarks/throughput.py gaza DATA
"""

import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

import openai
import psutil
from loopback import Loopback
from made_study import made_texts, run, write_config, write_study

REQUESTS, LATENCY, CONCURRENCY, TEXT_BYTES = 10_000, 1.0, 128, 2000
DISCOURSEER_SECONDS = 517


async def bare_loop(url):
    schema = {"type": "object", "properties": {"tone": {"type": "string", "enum": ["a", "b"]}}}
    wanted = {"type": "json_schema", "json_schema": {"name": "answers", "schema": schema}}
    texts = iter(list(made_texts(REQUESTS, TEXT_BYTES)))
    # With the SDK's faster transport, so that the yardstick is no straw man.
    transport = openai.DefaultAioHttpClient()
    async with openai.AsyncOpenAI(base_url=url, api_key="none", http_client=transport) as client:

        async def worker():
            for _, text in texts:
                messages = [{"role": "user", "content": text}]
                await client.chat.completions.create(
                    model="loopback", messages=messages, response_format=wanted
                )

        await asyncio.gather(*(worker() for _ in range(CONCURRENCY)))


def against_the_limit(folder):
    limit = REQUESTS * LATENCY / CONCURRENCY
    with Loopback(LATENCY) as server:
        asyncio.run(bare_loop(server.url))
        bare = server.take()["seconds"]
        write_study(folder, server.url, REQUESTS, TEXT_BYTES, concurrency=CONCURRENCY)
        whole = run(folder).seconds
        seen = server.take()
    assert seen["requests"] == REQUESTS
    print(f"limit {limit:.1f} s, bare loop {bare:.1f} s")
    print(f"querying {seen['seconds']:.1f} s: {bare / seen['seconds']:.1%} of the bare loop")
    print(f"whole command {whole:.1f} s: {limit / whole:.1%} of the limit")


def against_discourseer(folder, data):
    """The Gaza study with its articles ten times over, each made distinct."""
    gaza = Path(data).resolve() / "discourseer/gaza"
    shutil.copytree(gaza / "texts", folder / "texts", copy_function=shutil.copyfile)
    (folder / "texts").chmod(0o755)
    for file in sorted((gaza / "texts").iterdir()):
        for copy in range(1, 10):
            (folder / f"texts/{copy}-{file.name}").write_bytes(b"%d " % copy + file.read_bytes())
    inputs = {"texts": "texts", "codebook": gaza / "o1/codebook.json", "ratings": gaza / "ratings"}
    with Loopback(0.2) as server:
        settings = inputs | {"unknown_options": "keep"}
        write_config(folder, server.url, settings, ask="together", concurrency=64, reask=0)
        whole = run(folder).seconds
        seen = server.take()
    print(json.dumps(seen))
    print(
        f"whole command {whole:.1f} s: {DISCOURSEER_SECONDS / whole:.1f} times Discourseer's speed"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        scenario = {"limit": against_the_limit, "gaza": against_discourseer}[sys.argv[1]]
        psutil.cpu_times_percent()
        scenario(Path(scratch) / "study", *sys.argv[2:])
        # On a virtual machine, other guests of its host can slow a run.
        print(f"the host took {getattr(psutil.cpu_times_percent(), 'steal', 0)}% of the CPU time")
