"""A configured server's address and credentials, and what its errors mean for the run."""

import base64
import os
import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from intercoder.errors import UserError
from intercoder.models import hosts
from intercoder.models.failures import (
    advice_if_fatal,
    error_message,
    real_status,
    refuses_logprobs,
    rejection_status,
)
from intercoder.models.reply import Response, is_completion
from intercoder.models.request import Request
from intercoder.study.credentials import OPENAI_URL, full_url, redact, secrets_in
from intercoder.study.model_config import ModelConfig

# From GPT-5.6 on, writing to the provider's cache costs extra, and each text would be written.
_CHARGES_FOR_CACHE_WRITES = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


def openai_headers() -> dict[str, str]:
    """What the environment adds to requests for OpenAI. It can hold keys too."""
    headers = {name: os.environ[v] for name, v in _HEADERS.items() if os.environ.get(v)}
    custom = re.findall(r"(.+?):(.*)", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
    return headers | {name.strip(): value.strip() for name, value in custom}


class Connection:
    def __init__(self, model: ModelConfig) -> None:
        self._model = model
        url = full_url(model.base_url or OPENAI_URL)
        self._key_variable = variable = hosts.key_variable(model)
        key = os.environ.get(variable, "").strip() if variable else ""
        self._secrets = [key, *secrets_in(url)]
        # Other servers may need no key; a variable named on purpose must exist.
        if not any(self._secrets) and (model.api_key_env or hosts.providers_variable(url)):
            raise UserError(
                f"{model.model} needs an API key. Put it in the environment variable "
                f"{variable}, for example with: export {variable}=..."
            )
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"The key in {variable} holds a stray character. Copy it again.")
        parts = urlsplit(url)
        login, _, host = parts.netloc.rpartition("@")
        basic = base64.b64encode(unquote(login + ":" * (":" not in login)).encode()).decode()
        self.url = parts._replace(netloc=host, query="", fragment="").geturl().rstrip("/")
        self.query = dict(parse_qsl(parts.query))
        self.headers = {"Authorization": f"Bearer {key or 'none'}"}
        if variable == hosts.OPENAI_KEY or hosts.stands_for_openai(url):
            self.headers |= {name.title(): value for name, value in openai_headers().items()}
        if login:
            self.headers["Authorization"] = f"Basic {basic}"
            self._secrets.append(basic)
        self.is_openai_api = self.opts_out_of_storage = hosts.is_openai_api(url)
        self._marks_prefix = model.prompt_cache == "explicit" or (
            model.prompt_cache == "auto"
            and model.base_url == OPENAI_URL
            and bool(_CHARGES_FOR_CACHE_WRITES.match(model.model))
        )

    def body(self, request: Request) -> dict[str, Any]:
        """What is sent. Nothing that is changed here is part of the request's key."""
        body = request.body(mark_prefix=self._marks_prefix)
        if self.opts_out_of_storage:
            body.setdefault("store", False)
        for message in body["messages"]:
            # The two roles mean the same, and Ollama drops the newer one without a word.
            if message["role"] == "developer" and not self.is_openai_api:
                message["role"] = "system"
        return body

    def redacted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.redacted(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.redacted, value))
        return redact(value, self._secrets) if isinstance(value, str) else value

    @property
    def timed_out(self) -> str:
        url, seconds = self._model.base_url, self._model.timeout
        return f"{url} timed out: no whole answer came in {seconds:g} s (`timeout`)"

    def describe(self, http_status: int, body: Any) -> str:
        message = error_message(self.redacted(body))
        return f"{self._model.base_url} answered {http_status}: {message}"

    def to_store(self, http_status: int, body: Any, via: str) -> Response | None:
        """A model's reply or a rejection of this one request; None for any other error."""
        if http_status == 200 and is_completion(body):
            return Response(body, via=via)
        status = real_status(http_status, body)
        # The coder goes on without log-probabilities only where it asked for them itself.
        if rejection_status(status, body) or (
            self._model.asks_for_logprobs and refuses_logprobs(status, body)
        ):
            return Response(self.redacted(body), status, via)
        return None

    def raise_if_fatal(self, http_status: int, body: Any) -> None:
        if advice := advice_if_fatal(real_status(http_status, body), body, self._key_variable):
            raise UserError(f"{self.describe(http_status, body).rstrip('.')}. {advice}")
