"""A language model small enough to work out by hand, behind a server that gives logprobs."""

import json
import math
import re

from support.server import Raw, completion


def entry(token, probability):
    return {"token": token, "logprob": math.log(probability), "bytes": list(token.encode())}


def with_logprobs(steps):
    """`steps` holds tokens that are certain, and pairs of a token and all that could be there."""
    steps = [(step, {step: 0.999}) if isinstance(step, str) else step for step in steps]
    reply = completion("".join(token for token, _ in steps))
    reply.body["choices"][0]["logprobs"] = {
        "content": [
            entry(token, listed[token]) | {"top_logprobs": [entry(*one) for one in listed.items()]}
            for token, listed in steps
        ]
    }
    return reply


def token_model(next_tokens, *, masks=False):
    """`next_tokens(keys, written)` gives the tokens' probabilities within a string of the reply.

    The likeliest token that the schema allows is written. Probabilities are reported from before
    the schema's mask, as llama.cpp does, or with `masks` from after it, as OpenAI does.
    """

    def string(keys, names):
        written = ""
        while not written.endswith('"'):
            listed = next_tokens(keys, written) or {'"': 1.0}
            allowed = {
                token: chance
                for token, chance in listed.items()
                if any(f'{name}"'.startswith(written + token) for name in names)
            }
            if masks:
                listed = {token: p / sum(allowed.values()) for token, p in allowed.items()}
            token = max(allowed, key=allowed.get)
            written += token
            yield token, listed | {"~": 1e-12}

    def steps(schema, keys):
        if "enum" in schema:
            yield from [' "', *string(keys, schema["enum"])]
        elif schema["type"] == "string":
            yield from re.findall(".{1,3}", json.dumps('"answer": "Neutral" {'))
        else:
            for number, (key, inner) in enumerate(schema["properties"].items()):
                yield from [',"' if number else '{"', key, '":', *steps(inner, [*keys, key])]
            yield "}"

    def script(request):
        reply = with_logprobs(steps(request["response_format"]["json_schema"]["schema"], []))
        if not request.get("logprobs"):
            del reply.body["choices"][0]["logprobs"]
        return Raw(200, reply.body)

    return script
