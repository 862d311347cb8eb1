"""Replays a published Discourseer experiment."""

import json

from support.server import error


def recorded_conversations(experiment):
    log = json.loads((experiment / "expected" / "conversation_log.json").read_bytes())
    if "texts" in log:
        return list(log["texts"].values())
    return [entry["messages"] for entry in log["chat_log"]]


def replay(*experiments):
    """A server's script that answers only prompts equal to the recorded ones."""
    replies = {}
    for experiment in experiments:
        model = json.loads((experiment / "prompt_schema_definition.json").read_bytes())["model"]
        for *prompt, reply in recorded_conversations(experiment):
            replies[model, json.dumps(prompt)] = reply["content"] or ""

    def script(request):
        key = request["model"], json.dumps(request["messages"])
        return replies[key] if key in replies else error(400, "This prompt was never recorded.")

    return script
