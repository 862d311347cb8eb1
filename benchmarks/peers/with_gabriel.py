"""python with_gabriel.py URL CONCURRENCY, beside texts.csv, where openai-gabriel is."""

import asyncio
import sys

import pandas as pd
from gabriel.utils.openai_utils import get_all_responses

texts = pd.read_csv("texts.csv")
question = "Is the tone of this text negative, neutral or positive? Reply in JSON.\n\n"
asyncio.run(
    get_all_responses(
        (question + texts["text"]).tolist(),
        texts["id"].tolist(),
        model="gpt-4o-mini",
        json_mode=True,
        base_url=sys.argv[1],
        n_parallels=int(sys.argv[2]),
        ramp_up_seconds=0,
        save_path="answers.csv",
        quiet=True,
    )
)
