"""The final set as JSON Lines, a file per split, which Hugging Face `datasets` loads."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from intercoder.files import json_line, replacing
from intercoder.question_sets.final_set import Entry
from intercoder.question_sets.items import Passage
from intercoder.question_sets.tables import findings


def export(folder: Path, entries: Sequence[Entry], passages: Mapping[str, Passage]) -> None:
    """Every line has the same fields, and no file is empty: `datasets` needs both."""
    folder.mkdir(parents=True, exist_ok=True)
    kept = [entry for entry in entries if entry.is_in_set]
    channels = list(dict.fromkeys(name for one in passages.values() for name in one.channels))
    measured = {
        name for entry in kept for name, value in findings(entry.audit).items() if value is not None
    }
    for split in sorted({entry.item.split for entry in kept}):
        with replacing(folder / f"{split}.jsonl") as file:
            for entry in (entry for entry in kept if entry.item.split == split):
                passage = passages[entry.item.text_id]
                line = vars(entry.item) | {"text": passage.shown(), "status": entry.status}
                if channels:
                    line["channels"] = {name: passage.channels.get(name, "") for name in channels}
                line |= {k: v for k, v in findings(entry.audit).items() if k in measured}
                file.write(json_line(line))
