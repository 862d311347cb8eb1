from pathlib import Path

from intercoder.staging.staged import SPLIT


def hidden_texts(split: Path | None) -> set[str]:
    return set(SPLIT.load(split)["hidden"]) if split else set()
