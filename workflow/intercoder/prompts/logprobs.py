"""From the log-probabilities of a reply's tokens to the probability of each possible answer."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from intercoder.formats.names import fold
from intercoder.prompts.parse import json_object, without_thinking
from intercoder.prompts.schema import harmless

_JSON_PIECE = re.compile(r'("(?:[^"\\]|\\.)*")\s*(:?)|[{}]', re.DOTALL)
# In plain text, what follows a name that is complete.
_NAME_END = re.compile(rb"[.,;*\n]|<\|?\w|</s>|\s*$")


class Token(NamedTuple):
    text: bytes
    # The probability of each token that could have stood here, itself included.
    alternatives: dict[bytes, float]


class Shares(NamedTuple):
    # Names that start alike stay in one group, unless the reply went their way.
    groups: dict[frozenset[str], float]
    # How much of the whole went to names that the server did not list.
    guessed: float


def read_tokens(body: Any) -> list[Token]:
    """Empty where the server gave none, or none that can be read."""

    def pair(entry: Any) -> tuple[bytes, float]:
        text = bytes(entry["bytes"]) if entry.get("bytes") else entry["token"].encode()
        probability = math.exp(min(0.0, entry["logprob"]))
        return text, probability if not math.isnan(entry["logprob"]) else 0.0

    tokens = []
    try:
        for entry in body["choices"][0]["logprobs"]["content"]:
            text, probability = pair(entry)
            listed: dict[bytes, float] = defaultdict(float)
            for other, share in map(pair, entry.get("top_logprobs") or []):
                listed[other] += share
            tokens.append(Token(text, {text: probability} | listed))
    except (LookupError, TypeError, ValueError, AttributeError):
        return []
    return tokens


def shares_of(
    names: Sequence[str],
    chosen: str,
    keys: Sequence[str],
    reply: str,
    tokens: Sequence[Token],
    *,
    exact: bool,
) -> Shares | None:
    """How likely each name was where the reply has `chosen`, under these keys of its object.

    At each token, the alternatives that lead to no name are left out and the rest scaled to 1, as
    a schema does. Unless `exact`, letter case makes no difference.
    """
    body = without_thinking(reply)
    is_json = json_object(body) is not None
    start = _in_json(body, keys) if is_json else _in_plain_text(body, keys[0], chosen)
    if start is None:
        return None
    head, tail = (part.encode(errors="replace") for part in (body[:start], body[start:]))
    # Tokens need not add up to the reply: thinking may be among them, and some may be missing.
    joined = b"".join(token.text for token in tokens)
    at = joined.rfind(tail)
    if at < 0 and head and head in joined:
        at = joined.rfind(head) + len(head)
    if at < 0:
        return None
    for is_exact in (True, False) if exact and is_json else (False,):
        spellings = {
            (one if is_exact else one.lower()).encode(errors="replace"): name
            for name in names
            for one in _spellings(name, is_json)
        }
        steps = list(_steps(tokens, at, lower=not is_exact, is_json=is_json))
        if shares := _walk(spellings, chosen, steps):
            return shares
    return None


def _in_json(body: str, keys: Sequence[str]) -> int | None:
    """Where the string under these keys starts, after its quotation mark."""
    wanted, path = list(map(fold, keys)), []
    for piece in _JSON_PIECE.finditer(body, body.find("{")):
        if piece[0] == "{":
            path.append("")
        elif piece[0] == "}":
            del path[-1:]
        elif piece[2] and path:
            path[-1] = fold(json.loads(piece[1], strict=False))
        elif path == wanted:
            return piece.start() + 1
    return None


def _in_plain_text(body: str, question: str, chosen: str) -> int | None:
    label = re.search(rf"^[\s*#-]*{re.escape(question)}\**\s*:", body, re.IGNORECASE | re.MULTILINE)
    found = re.compile(re.escape(chosen), re.IGNORECASE).search(body, label.end() if label else 0)
    return found.start() if found else None


def _spellings(name: str, is_json: bool) -> set[str]:
    """Each ends in a quotation mark, so that no name is the start of another."""
    if not is_json:
        return {name + '"'}
    both = (name, harmless(name))
    return {json.dumps(one, ensure_ascii=plain)[1:] for one in both for plain in (True, False)}


def _steps(tokens: Sequence[Token], at: int, *, lower: bool, is_json: bool) -> Iterator[Token]:
    """The tokens from the byte `at` on, without what stands before it."""

    def rest(text: bytes, lead: bytes) -> bytes:
        if not text.startswith(lead) and lead.strip():
            return b"\xff"
        text = text.removeprefix(lead)
        if not is_json and not lead and _NAME_END.match(text):
            return b'"'
        return text.lower() if lower else text

    for token in tokens:
        if at < len(token.text) or at <= 0:
            lead = token.text[: max(at, 0)]
            merged: dict[bytes, float] = defaultdict(float)
            for text, probability in token.alternatives.items():
                merged[rest(text, lead)] += probability
            yield Token(rest(token.text, lead), merged)
        at -= len(token.text)


def _walk(spellings: dict[bytes, str], chosen: str, steps: Sequence[Token]) -> Shares | None:
    groups: dict[frozenset[str], float] = defaultdict(float)
    left, guessed, written = 1.0, 0.0, b""

    def leading_to(text: bytes) -> frozenset[str]:
        return frozenset(
            n for s, n in spellings.items() if s.startswith(text) or text.startswith(s)
        )

    alive = leading_to(b"")
    for step in steps:
        if len(alive) == 1:
            break
        taken = leading_to(written + step.text)
        # Speculative decoding reports a certainty that nothing was computed for.
        if chosen not in taken or (taken != alive and step.alternatives == {step.text: 1.0}):
            return None
        branches: dict[frozenset[str], float] = defaultdict(float)
        for text, probability in step.alternatives.items():
            group = leading_to(written + text)
            if group and (group != alive or group == taken):
                branches[group] += probability
        # A name that is not listed is unknown, not impossible.
        unlisted = alive.difference(*branches)
        unseen = max(0.0, 1 - sum(step.alternatives.values())) / max(1, len(unlisted))
        guess = min(unseen, *step.alternatives.values()) if len(step.alternatives) > 1 else unseen
        branches |= {frozenset([name]): guess for name in unlisted}
        if not (total := sum(branches.values())):
            return None
        guessed += left * guess * len(unlisted) / total
        for group in branches.keys() - {taken}:
            groups[group] += left * branches[group] / total
        left *= branches[taken] / total
        alive, written = taken, written + step.text
    # Some servers leave out the token that ends a reply, which tells a name from a longer one.
    if len(alive) > 1 and spellings.get(written + b'"') != chosen:
        return None
    groups[frozenset([chosen])] += left
    return Shares(dict(groups), guessed + left * (len(alive) > 1))
