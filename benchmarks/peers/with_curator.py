"""python with_curator.py URL CONCURRENCY, beside texts.csv, where bespokelabs-curator is."""

import csv
import sys
from typing import Literal

from bespokelabs import curator
from pydantic import BaseModel


class Tone(BaseModel):
    tone: Literal["negative", "neutral", "positive"]


class Coder(curator.LLM):
    response_format = Tone

    def prompt(self, row):
        return f"Is the tone of this text negative, neutral or positive?\n\n{row['text']}"

    def parse(self, row, response):
        return {"id": row["id"], "tone": response.tone}


limits = {"max_requests_per_minute": 10**7, "max_tokens_per_minute": 10**10}
settings = {"base_url": sys.argv[1], "max_concurrent_requests": int(sys.argv[2]), **limits}
with open("texts.csv", newline="") as file:
    rows = list(csv.DictReader(file))
coder = Coder("gpt-4o-mini", backend="openai", backend_params=settings)
coder(rows, working_dir="curator").dataset.to_csv("answers.csv")
