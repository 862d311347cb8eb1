"""A request, and the key under which its response is cached."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from intercoder.files import json_bytes
from intercoder.prompts.message import Message
from intercoder.prompts.schema import sendable
from intercoder.study.model_config import ModelConfig

LOCAL = "local"
_BYTES_PER_TOKEN = 4
_TOKENS_PER_IMAGE = 800
_sorted_json = json.JSONEncoder(sort_keys=True).encode
_compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True)
class Request:
    endpoint: str
    model: str
    messages: tuple[Message, ...]
    params: Mapping[str, Any] = field(default_factory=dict)
    response_format: Mapping[str, Any] | None = None
    # The embedded model scores these replies instead of writing one.
    choices: tuple[str, ...] | None = None
    repeat: int = 0
    # Counts up when an unusable reply is asked for again. Below 0 after a prompt was cut.
    attempt: int = 0

    @classmethod
    def to(cls, model: ModelConfig, messages: tuple[Message, ...], **fields: Any) -> "Request":
        name = f"sha256:{model.model_digest}" if model.model_digest else model.model
        return cls(model.base_url or LOCAL, name, messages, model.params, **fields)

    @cached_property
    def key(self) -> str:
        """Part of the cache's format: any change here makes users pay again."""
        decisive = [
            self.endpoint,
            self.model,
            [[message.role, message.content, *message.images] for message in self.messages],
            _sorted_json(_whole_numbers(dict(self.params))) if self.params else "{}",
            # Not sorted: models answer in the schema's order.
            self.response_format,
            self.choices,
            self.repeat,
            self.attempt,
        ]
        return hashlib.sha256(_compact_json(decisive).encode()).hexdigest()

    @cached_property
    def format_json(self) -> str:
        return json_bytes(self.response_format).decode()

    @cached_property
    def estimated_tokens(self) -> int:
        size = images = 0
        for message in self.messages:
            size += len(message.content.encode(errors="replace"))
            images += len(message.images)
        return size // _BYTES_PER_TOKEN + 4 * len(self.messages) + _TOKENS_PER_IMAGE * images

    def body(self, *, mark_prefix: bool = False) -> dict[str, Any]:
        """The chat completion request. `mark_prefix` has the provider cache only the codebook."""
        messages = [{"role": m.role, "content": _content(m)} for m in self.messages]
        body = {"model": self.model, "messages": messages, **self.params}
        if self.response_format:
            body["response_format"] = _sendable(self.format_json)
        if mark_prefix:
            body.setdefault("prompt_cache_options", {"mode": "explicit"})
            if len(messages) > 1 and not self.messages[-2].images:
                shared = {"type": "text", "text": self.messages[-2].content}
                messages[-2]["content"] = [
                    shared | {"prompt_cache_breakpoint": {"mode": "explicit"}}
                ]
        return body


@lru_cache(256)
def _sendable(format_json: str) -> Any:
    return sendable(json.loads(format_json))


def _content(message: Message) -> Any:
    if not message.images:
        return message.content
    images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
    return [*images, {"type": "text", "text": message.content}]


def _whole_numbers(value: Any) -> Any:
    """`temperature: 0` and `temperature: 0.0` are one request."""
    if isinstance(value, dict):
        return {key: _whole_numbers(inner) for key, inner in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
