"""A configured server's address and credentials, and what its errors mean for the run."""

import base64
import os
import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from intercoder.errors import UserError
from intercoder.models.failures import error_message, mend_if_fatal
from intercoder.study.credentials import OPENAI_URL, full_url, redact, secrets_in
from intercoder.study.model_config import ModelConfig

# From GPT-5.6 on, writing to the provider's cache costs extra, and each text would be written.
_CHARGES_FOR_CACHE_WRITES = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Connection:
    def __init__(self, model: ModelConfig) -> None:
        self._model = model
        url = full_url(model.base_url or OPENAI_URL)
        key = os.environ.get(model.api_key_env, "").strip()
        self._secrets = [key, *secrets_in(url)]
        # Servers on one's own machine need no key; a variable named on purpose must exist.
        if not any(self._secrets) and (url == OPENAI_URL or model.api_key_env != "OPENAI_API_KEY"):
            raise UserError(
                f"{model.model} needs an API key. Put it in the environment variable "
                f"{model.api_key_env}, for example with: export {model.api_key_env}=..."
            )
        if not (key.isascii() and key.isprintable()):
            raise UserError(
                f"The key in {model.api_key_env} holds a stray character. Copy it again."
            )
        parts = urlsplit(url)
        login, _, host = parts.netloc.rpartition("@")
        basic = base64.b64encode(unquote(login + ":" * (":" not in login)).encode()).decode()
        self.url = parts._replace(netloc=host, query="", fragment="").geturl().rstrip("/")
        self.query = dict(parse_qsl(parts.query))
        self.headers = {name: os.environ[v] for name, v in _HEADERS.items() if os.environ.get(v)}
        self.headers["Authorization"] = f"Bearer {key or 'none'}"
        for name, value in re.findall(r"(.+?):(.*)", os.environ.get("OPENAI_CUSTOM_HEADERS", "")):
            self.headers[name.strip().title()] = value.strip()
        if login:
            self.headers["Authorization"] = f"Basic {basic}"
            self._secrets.append(basic)
        self.marks_prefix = model.prompt_cache == "explicit" or (
            model.prompt_cache == "auto"
            and model.base_url == OPENAI_URL
            and bool(_CHARGES_FOR_CACHE_WRITES.match(model.model))
        )

    def redacted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.redacted(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.redacted, value))
        return redact(value, self._secrets) if isinstance(value, str) else value

    def describe(self, http_status: int, body: Any) -> str:
        message = error_message(self.redacted(body))
        return f"{self._model.base_url} answered {http_status}: {message}"

    def raise_if_fatal(self, http_status: int, body: Any) -> None:
        if mend := mend_if_fatal(http_status, body, self._model.api_key_env):
            raise UserError(f"{self.describe(http_status, body).rstrip('.')}. {mend}")
