"""Label Studio's JSON export, as the rows that its CSV export has."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def annotation_rows(task: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A row per annotation, or one without an annotator. A skipped task has no annotation."""
    data = {"id": task.get("id")} | task["data"]
    done = [one for one in _objects(task["annotations"]) if not one.get("was_cancelled")]
    for annotation in done:
        who = annotation.get("completed_by")
        who = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
        given = defaultdict(list)
        for result in _objects(annotation.get("result")):
            if isinstance(result.get("value"), dict) and result.get("from_name"):
                given[str(result["from_name"])].append(result["value"])
        yield data | {"annotator": who} | {name: _answer(values) for name, values in given.items()}
    if not done:
        yield data


def _objects(value: object) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _answer(values: list[dict[str, Any]]) -> object:
    """A single choice, number or text stands bare; passages stay a list."""
    if len(values) > 1 or len(values[0]) != 1:
        return values
    ((kind, answer),) = values[0].items()
    if kind == "choices" and isinstance(answer, list) and len(answer) > 1:
        return values[0]
    return answer
