from pathlib import Path
from typing import Any

from intercoder.history.configurations import configuration as configuration
from intercoder.history.store import History


def record(cache: Path, name: str, run: Any) -> None:
    History(Path("resources/history")).record(name, run)


def records_about(cache: Path, ids: set[str]) -> dict[Path, Any]:
    return {Path(k): v for k, v in History(Path("resources/history")).records(ids).items()}
