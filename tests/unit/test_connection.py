"""What the environment decides about a request: its headers and its route."""

import asyncio
import os
import subprocess
import sys

import pytest

from intercoder.errors import UserError
from intercoder.models.hosted import HostedProvider
from intercoder.models.request import Request
from intercoder.prompts.message import Message
from intercoder.study.model_config import ModelConfig
from support.server import ChatServer
from support.study import Study
from support.workflow import code_texts


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in [n for n in os.environ if n.lower().endswith("_proxy") or n.startswith("OPENAI")]:
        monkeypatch.delenv(name)


def send(url):
    async def once():
        model = ModelConfig(model="m", base_url=url, retries=0)
        provider = HostedProvider(model)
        await provider.send(Request.to(model, (Message("user", ("Hello",)),)))
        await provider.close()

    asyncio.run(once())


def test_headers_and_query(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-team: a:b\nX-Other: c")
    seen, handle = [], server.handle_call
    server.script = lambda _: "Hi"
    server.handle_call = lambda *call: seen.append(call[2]) or handle(*call)
    send(f"{server.url}/?api-version=2")
    assert server.calls == [("/v1/chat/completions?api-version=2", "Bearer sk-1")]
    names = ["OpenAI-Organization", "OpenAI-Project", "X-Team", "X-Other", "Content-Type"]
    assert [seen[0][name] for name in names] == ["org-1", "proj-1", "a:b", "c", "application/json"]


@pytest.mark.parametrize("stray", ["\u200b", "\\"])
def test_a_stray_character_in_the_address_is_named(stray):
    with pytest.raises(ValueError, match=r"127.0.0.1\\.* holds a stray character"):
        ModelConfig(model="m", base_url=f"http://127.0.0.1{stray}/v1")


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_a_proxy_is_used_unless_the_host_is_exempt(server, monkeypatch, variable):
    server.script = lambda _: "Hi"
    with ChatServer(server.script) as proxy:
        monkeypatch.setenv(variable, f"127.0.0.1:{proxy.server_port}")
        send(server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        send(server.url)
    assert [path for path, _ in proxy.calls] == [f"{server.url}/chat/completions"]
    assert server.take_count() == 1


@pytest.mark.slow
def test_direct_requests_import_nothing_heavy():
    code = "import sys, intercoder.models.hosted, intercoder.models.driver; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "scipy.special", "pandas", "genai_prices"} & set(modules)


@pytest.mark.slow
def test_a_named_key_must_exist(tmp_path, server):
    with pytest.raises(UserError, match="export MY_UNSET_KEY"):
        code_texts(Study.small(tmp_path, server.url, api_key_env="MY_UNSET_KEY"))
    assert not server.requests


def test_a_login_in_the_address_is_sent_as_basic_authentication(tmp_path, server, monkeypatch):
    monkeypatch.setattr("os.environ", dict(os.environ))
    # The example of RFC 7617.
    code_texts(Study.small(tmp_path, server.url.replace("//", "//Aladdin:open%20sesame@"), 1))
    assert set(server.calls) == {("/v1/chat/completions", "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==")}
