"""The least that sending can cost: python bare_loop.py URL CONCURRENCY, beside texts.csv."""

import asyncio
import csv
import sys

import aiohttp

SCHEMA = {"type": "object", "properties": {"tone": {"type": "string", "enum": ["a", "b"]}}}
WANTED = {"type": "json_schema", "json_schema": {"name": "answers", "schema": SCHEMA}}


async def main(url, concurrency, rows):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def worker():
            for row in rows:
                messages = [{"role": "user", "content": row["text"]}]
                body = {"model": "loopback", "messages": messages, "response_format": WANTED}
                async with session.post(f"{url}/chat/completions", json=body) as reply:
                    await reply.json()

        await asyncio.gather(*(worker() for _ in range(concurrency)))


with open("texts.csv", newline="") as file:
    asyncio.run(main(sys.argv[1], int(sys.argv[2]), csv.DictReader(file)))
