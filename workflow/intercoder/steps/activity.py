"""What the jobs of the current command have sent and spent. Each job writes its own file."""

import uuid
from dataclasses import asdict, dataclass, field
from pathlib import Path

from intercoder.files import read_json, write_json


@dataclass
class Activity:
    # A run's name, or that of a role in a question set.
    name: str
    sent: int = 0
    cached: int = 0
    cost: float = 0.0
    has_price: bool = True
    # Why the job stopped sending, if it did.
    halted: str | None = None
    damaged: list[str] = field(default_factory=list)


def record_activity(folder: Path, activity: Activity) -> None:
    write_json(folder / f"{uuid.uuid4().hex}.json", asdict(activity))


def read_activity(folder: Path) -> list[Activity]:
    return [Activity(**read_json(path)) for path in sorted(folder.glob("*.json"))]


def read_errors(folder: Path) -> list[str]:
    return [path.read_text("utf-8") for path in sorted(folder.glob("*.error"))]
