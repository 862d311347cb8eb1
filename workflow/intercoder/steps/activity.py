"""What the jobs of the current command have sent and spent. Each job writes its own file."""

import shutil
import uuid
from dataclasses import asdict, dataclass, field

from intercoder.files import read_json, write_json
from intercoder.steps.layout import Layout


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


def clear_activity(layout: Layout) -> None:
    shutil.rmtree(layout.activity, ignore_errors=True)


def record_activity(layout: Layout, activity: Activity) -> None:
    write_json(layout.activity / f"{uuid.uuid4().hex}.json", asdict(activity))


def read_activity(layout: Layout) -> list[Activity]:
    return [Activity(**read_json(path)) for path in sorted(layout.activity.glob("*.json"))]


def read_errors(layout: Layout) -> list[str]:
    return [path.read_text("utf-8") for path in sorted(layout.activity.glob("*.error"))]
