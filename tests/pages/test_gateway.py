"""The gateway in front of an app that answers everything."""

import asyncio
import os
import stat
from http.cookies import SimpleCookie

import pytest
from starlette.responses import Response

from core.runtime import limits, owner
from pages.widgets import gateway

HOST = "127.0.0.1:8501"


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv(owner.TOKEN_VARIABLE, "secret")


def ask(query="", kind="http", method="GET", scheme="http", **headers):
    """The first message of the answer."""
    headers = {"host": HOST, "accept": "text/html"} | headers
    scope = {
        "type": kind,
        "method": method,
        "scheme": scheme,
        "path": "/",
        "query_string": query.encode(),
        "headers": [(k.replace("_", "-").encode(), v.encode()) for k, v in headers.items()],
    }
    sent = []

    async def send(message):
        sent.append(message)

    asyncio.run(gateway.Gateway(Response())(scope, None, send))
    return sent[0]


def cookies(answer):
    jar = SimpleCookie()
    for name, value in answer["headers"]:
        if name == b"set-cookie":
            jar.load(value.decode())
    return jar


def makes_owner(token):
    jar = cookies(ask(f"token={token}"))
    return gateway.is_owner({name: cookie.value for name, cookie in jar.items()})


def test_the_token_makes_an_owner_and_leaves_the_address(monkeypatch):
    assert (b"location", b"?example=golf") in ask("example=golf&token=secret")["headers"]
    assert [makes_owner(token) for token in ("secret", "wrong", "%C3%A9", "")] == [1, 0, 0, 0]
    once = gateway.single_use_token()
    assert (makes_owner(once), makes_owner(once)) == (True, False)
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    assert not makes_owner("secret")


@pytest.mark.parametrize("origin", ["http://127.0.0.1:8502", "http://localhost:8501", "null"])
def test_a_page_of_another_port_or_host_is_turned_away(origin):
    assert ask(origin=origin)["status"] == 403
    assert ask(kind="websocket", origin=origin)["type"] == "websocket.close"
    assert ask(kind="websocket", origin=f"http://{HOST}")["status"] == 200


def test_only_a_plain_visit_is_given_a_key():
    assert gateway.KEY_COOKIE in cookies(
        ask(sec_fetch_site="cross-site", sec_fetch_dest="document")
    )
    assert not cookies(ask(method="POST"))
    assert not cookies(ask(sec_fetch_site="cross-site", sec_fetch_dest="iframe"))


@pytest.mark.parametrize("query", ["", "token=secret"])
def test_cookies_are_secure_under_https(query):
    for way, is_secure in (
        ({}, False),
        ({"scheme": "https"}, True),
        ({"x_forwarded_proto": "https"}, True),
    ):
        (cookie,) = cookies(ask(query, **way)).values()
        assert bool(cookie["secure"]) == is_secure


def test_the_token_is_private_and_outlasts_the_process(tmp_path, monkeypatch):
    monkeypatch.delenv(owner.TOKEN_VARIABLE)
    monkeypatch.setenv(owner.FOLDER_VARIABLE, str(tmp_path / "work"))
    first = owner.owner_token()
    owner._stored_token.cache_clear()
    assert owner.owner_token() == first
    assert os.name == "nt" or stat.S_IMODE((tmp_path / "work/token").stat().st_mode) == 0o600
