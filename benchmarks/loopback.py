"""A chat server on 127.0.0.1, in a process of its own, for the benchmarks.

Replies depend on the request alone. POST /count gives, and resets, what the server has seen.
"""

import asyncio
import contextlib
import json
import random
import subprocess
import sys
import time
import urllib.request
import zlib

from aiohttp import web

# Some tools slow down unless the server states generous limits.
LIMITS = {
    f"x-ratelimit-{what}-{unit}": str(10**10)
    for what in ("limit", "remaining")
    for unit in ("requests", "tokens")
}


class Loopback:
    def __init__(self, latency, fault_share=0.0):
        self._arguments = [str(latency), str(fault_share)]

    def __enter__(self):
        command = [sys.executable, __file__, *self._arguments]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = f"http://127.0.0.1:{self._process.stdout.readline().strip()}/v1"
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def take(self, **change):
        """Requests, distinct requests, faults, and seconds from the first to the last reply."""
        request = urllib.request.Request(f"{self.url}/count", json.dumps(change).encode())
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)


def answer(schema, seed):
    if schema["type"] == "object":
        parts = enumerate(schema["properties"].items())
        return {key: answer(inner, seed // (number + 1)) for number, (key, inner) in parts}
    if schema["type"] == "array":
        return [option for at, option in enumerate(schema["items"]["enum"]) if seed >> at % 30 & 1]
    if "enum" not in schema:
        return "words" if schema["type"] == "string" else 1
    return schema["enum"][seed % len(schema["enum"])]


def without_schema(tokens):
    """A reply of the Responses API."""
    text = {"type": "output_text", "text": '{"tone": "neutral"}', "annotations": []}
    message = {"id": "m", "type": "message", "role": "assistant", "content": [text]}
    usage = {"input_tokens": tokens, "output_tokens": 9, "total_tokens": tokens + 9}
    return {"id": "1", "status": "completed", "output": [message], "usage": usage}


class Server:
    def __init__(self, latency, fault_share):
        self.latency, self.fault_share = latency, fault_share
        self.random = random.Random(1)
        self.reset()

    def reset(self):
        self.seen, self.requests, self.faults = set(), 0, 0
        self.first = self.last = None

    async def count(self, request):
        seconds = self.last - self.first if self.last else 0
        counts = {"requests": self.requests, "distinct": len(self.seen), "faults": self.faults}
        change = await request.json()
        self.fault_share = change.get("fault_share", self.fault_share)
        if not change.get("keep"):
            self.reset()
        return web.json_response(counts | {"seconds": seconds})

    async def chat(self, request):
        self.first = self.first or time.monotonic()
        content = await request.read()
        self.requests += 1
        self.seen.add(hash(content))
        await asyncio.sleep(self.latency)
        self.last = time.monotonic()
        if self.random.random() < self.fault_share:
            self.faults += 1
            return self.fault(request)
        wanted = json.loads(content).get("response_format")
        if not wanted:
            return web.json_response(without_schema(len(content) // 4), headers=LIMITS)
        schema = wanted["json_schema"]["schema"]
        message = {"role": "assistant", "content": json.dumps(answer(schema, zlib.crc32(content)))}
        tokens = len(content) // 4
        return web.json_response(
            {
                "id": "1",
                "object": "chat.completion",
                "created": 1,
                "model": "loopback",
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": tokens, "completion_tokens": 9, "total_tokens": tokens},
            }
        )

    def fault(self, request):
        kind = self.random.choice([429, 500, "reset", "garbage"])
        if kind == "reset" and request.transport:
            request.transport.abort()
        if isinstance(kind, str):
            return web.Response(text="<html>garbage")
        return web.json_response({"error": {"message": "Try again."}}, status=kind)


async def serve(latency, fault_share):
    server, app = Server(latency, fault_share), web.Application(client_max_size=1 << 24)
    app.router.add_post("/v1/chat/completions", server.chat)
    app.router.add_post("/v1/responses", server.chat)
    app.router.add_post("/v1/count", server.count)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve(*map(float, sys.argv[1:])))
