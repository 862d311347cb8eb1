"""For tests of the hosted run of `Study.small`."""

import json

from support.server import by_schema, last_message
from support.study import CODEBOOK

ONE_QUESTION = {"questions": CODEBOOK["questions"][:1]}


def usage(study):
    return json.loads((study.folder / "results/m/usage.json").read_bytes())


def on_text(number, reply):
    return lambda request: (
        reply if f"number {number}." in last_message(request) else by_schema(request)
    )
