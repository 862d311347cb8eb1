"""A simulated corpus of sentences in articles, coded by a model and in part by a person."""

import numpy as np
import pandas as pd

CODEBOOK = {
    "questions": [
        {"id": "frame", "options": ["no", "yes"]},
        {"id": "tone", "type": "ordinal", "options": ["l", "m", "h"]},
    ]
}


def corpus(size, coded, effect=0.2, extra_in_right=0.0, seed=1):
    """The first `coded` sentences are a random sample of articles. The metadata comes last."""
    random = np.random.default_rng(seed)
    article = np.arange(size) // 5
    is_right = (random.random(size) < 0.4)[article]
    frame = random.random(size) < 0.3 + effect * is_right
    seen = np.where(random.random(size) < 0.1, ~frame, frame)
    seen |= random.random(size) < extra_in_right * is_right
    tone = random.choice(list("lmh"), size)
    texts = pd.DataFrame(
        {
            "text_id": [f"t{number:07d}" for number in range(size)],
            "frame": np.where(frame, "yes", "no"),
            "tone": tone,
            "gpt_frame": np.where(seen, "yes", "no"),
            "gpt_tone": np.where(random.random(size) < 0.2, "m", tone),
            "article": article,
            "outlet": np.where(is_right, "right", "left"),
            "year": random.integers(2019, 2022, size)[article],
            "age": random.uniform(1, 9, size).round(2),
        }
    )
    texts.loc[coded:, ["frame", "tone"]] = None
    return texts


def ratings_of(texts):
    return pd.concat(
        texts[["text_id"]].assign(coder=coder, question_id=name, option_id=texts[prefix + name])
        for coder, prefix in (("anna", ""), ("gpt", "gpt_"))
        for name in ("frame", "tone")
    ).dropna()
