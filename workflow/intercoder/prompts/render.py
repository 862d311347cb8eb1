"""Jinja templates, in a sandbox, into chat messages."""

import re
import traceback
import uuid
from collections.abc import Mapping
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from intercoder.errors import UserError
from intercoder.formats.names import did_you_mean
from intercoder.prompts.message import Message, Slotted, with_slots
from intercoder.study.answers import encode_answer
from intercoder.study.codebook import Question
from intercoder.study.unit import Unit

ROLES = ("system", "developer", "user", "assistant")
PER_TEXT_NAMES = {"text_id", "meta", "channels"}
MAX_REPEAT = 1_000_000

# Random, so that no text can forge the start of a message.
_MARK = f"\0{uuid.uuid4().hex}"
_ROLE_MARK = re.compile(f"{_MARK}:({'|'.join(ROLES)})\0")
_TEXT_MARK = f"{_MARK}-text\0"


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        limit = MAX_REPEAT if operator == "*" else 1000
        if any(isinstance(side, int) and side > limit for side in (left, right)):
            raise OverflowError(f"a number beside `{operator}` is over the limit of {limit:,}")
        return super().call_binop(context, operator, left, right)


def _role(name: str) -> str:
    if name not in ROLES:
        raise ValueError(f'there is no role "{name}".{did_you_mean(name, ROLES)}'.rstrip("."))
    return f"{_MARK}:{name}\0"


def _bounds(question: Question) -> str:
    low, high = encode_answer(question.lowest), encode_answer(question.max)
    if low and high:
        return f" from {low} to {high}"
    return f", {low} or more" if low else f", {high} or less" if high else ""


_ENVIRONMENT = _Sandbox(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_ENVIRONMENT.globals.update(role=_role, bounds=_bounds)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"ensure_ascii": False}


class PromptTemplate:
    """`{{ role("system") }}` starts a message; without it, all is one user message."""

    def __init__(self, source: str, name: object) -> None:
        self._name = name
        try:
            tree = _ENVIRONMENT.parse(source)
            self._template = _ENVIRONMENT.from_string(source)
        except jinja2.TemplateSyntaxError as error:
            raise UserError(f"{name}, line {error.lineno}: {error.message}") from None
        except RecursionError:
            raise UserError(f"{name}: the template is nested too deeply.") from None
        self.names = meta.find_undeclared_variables(tree)
        self.same_for_every_text = not self.names & PER_TEXT_NAMES and _only_prints_text(tree)

    def messages(self, context: Mapping[str, object]) -> tuple[Message, ...]:
        return tuple(Message(role, (content.strip(),)) for role, content in self._render(context))

    def slotted(self, context: Mapping[str, object], text: Unit) -> tuple[Slotted, ...]:
        shown = _TEXT_MARK if self.same_for_every_text else text.text
        per_text = {"text": shown, "text_id": text.id, "meta": text.meta, "channels": text.channels}
        rendered = self._render({**context, **per_text})
        return tuple(_stripped(with_slots(role, content, shown)) for role, content in rendered)

    def _render(self, context: Mapping[str, object]) -> list[tuple[str, str]]:
        try:
            rendered = self._template.render(context)
        except Exception as error:  # A template can raise whatever Python can.
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
            unknown = re.fullmatch(r"'(\w+)' is undefined", str(error))
            hint = did_you_mean(unknown[1], context) if unknown else ""
            where = f"{self._name}, line {lines[-1]}" if lines else self._name
            raise UserError(f"{where}: {str(error).rstrip('.')}.{hint}") from None
        parts = ["user", *_ROLE_MARK.split(rendered)]
        return [pair for pair in zip(parts[::2], parts[1::2], strict=True) if pair[1].strip()]


def _stripped(message: Slotted) -> Slotted:
    """Trim the template's own white space, never the text's."""
    role, pieces = message[0], list(message[1])
    if pieces[0] is not None:
        pieces[0] = pieces[0].lstrip()
    if pieces[-1] is not None:
        pieces[-1] = pieces[-1].rstrip()
    return role, tuple(piece for piece in pieces if piece != "")


def _only_prints_text(tree: nodes.Template) -> bool:
    """True if `text` is only ever printed as it is, so that one rendering serves all texts."""
    capturing = (nodes.FilterBlock, nodes.AssignBlock, nodes.Macro, nodes.CallBlock, nodes.Block)
    if any(tree.find(kind) for kind in capturing):
        return False
    printed = {id(child) for output in tree.find_all(nodes.Output) for child in output.nodes}
    return all(id(name) in printed for name in tree.find_all(nodes.Name) if name.name == "text")
