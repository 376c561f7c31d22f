"""What every request passes first: who may ask, the browser's key, the owner's token, deliveries.

A delivery is a response that a page has prepared, such as a file. It is given once, and only to the
browser that holds its owner's key.
"""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from threading import Event
from weakref import WeakValueDictionary

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from core.runtime.limits import is_public
from core.runtime.owner import TOKEN_PARAMETER, owner_token

KEY_COOKIE, SETTINGS_COOKIE = "treelens_key", "treelens_settings"
COOKIE_SECONDS = 400 * 86_400
"""The longest that browsers allow. Each visit starts it anew."""

_deliveries: WeakValueDictionary[str, "Delivery"] = WeakValueDictionary()
_single_use_tokens: set[str] = set()


@dataclass(eq=False)
class Delivery:
    """A prepared response. It can be fetched for as long as its page keeps a reference to it."""

    owner: str | None
    response: Response
    token: str = field(default_factory=secrets.token_urlsafe)
    arrived: Event = field(default_factory=Event)

    def __post_init__(self) -> None:
        self.response.headers.update(
            {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
        )
        _deliveries[self.token] = self

    @property
    def address(self) -> str:
        """Relative to any page, so that it passes whatever proxy the page does."""
        return f"?delivery={self.token}"


def single_use_token() -> str:
    """A token to start a browser with, as other users can read a program's arguments."""
    _single_use_tokens.add(token := secrets.token_hex(24))
    return token


def is_owner(cookies: Mapping[str, str]) -> bool:
    """Whether a browser with these cookies has been to the owner's address."""
    if is_public():
        return False
    name, value = _owner_cookie()
    return _is_same_secret(str(cookies.get(name, "")), value)


def with_cookie(response: Response, name: str, value: str, seconds: int) -> Response:
    """The response, with a cookie that scripts cannot read and that lasts `seconds`."""
    response.set_cookie(name, value, seconds, httponly=True, samesite="lax")
    return response


class Gateway:
    """Middleware that turns other origins away, serves deliveries, and sets the cookies."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] == "websocket":
            app = WebSocketClose(1008) if _is_foreign(HTTPConnection(scope)) else self._app
            return await app(scope, receive, send)
        request = Request(scope)
        if _is_foreign(request):
            refusal = PlainTextResponse("Treelens answers only its own pages.", 403)
            return await refusal(scope, receive, send)
        if _is_https(request):
            send = _with_secure_cookies(send)
        key = request.cookies.get(KEY_COOKIE)
        if token := request.query_params.get("delivery"):
            delivery = _deliveries.get(token)
            if delivery is None or delivery.owner not in (None, key):
                return await Response(status_code=404)(scope, receive, send)
            del _deliveries[token]
            await delivery.response(scope, receive, send)
            return delivery.arrived.set()
        if _accept_token(request.query_params.get(TOKEN_PARAMETER)):
            # Without the token, the address is safe to copy and to leave in the history.
            onward = RedirectResponse(
                f"?{request.url.remove_query_params(TOKEN_PARAMETER).query}", 303
            )
            return await with_cookie(onward, *_owner_cookie(), COOKIE_SECONDS)(scope, receive, send)
        if _is_plain_visit(request):
            send = _with_new_cookie(send, KEY_COOKIE, key or secrets.token_urlsafe())
            if is_owner(request.cookies):
                send = _with_new_cookie(send, *_owner_cookie())
        await self._app(scope, receive, send)


def _owner_cookie() -> tuple[str, str]:
    """Its name and value. All ports of a host share cookies, so each token has its own name."""
    value = hashlib.sha256(owner_token().encode()).hexdigest()
    return f"treelens_owner_{hashlib.sha256(value.encode()).hexdigest()[:8]}", value


def _accept_token(token: str | None) -> bool:
    """Whether it proves the owner. A single-use token is spent."""
    if not token or is_public():
        return False
    if token in _single_use_tokens:
        _single_use_tokens.remove(token)
        return True
    return _is_same_secret(token, owner_token())


def _is_same_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _is_foreign(connection: HTTPConnection) -> bool:
    """Whether a page of another host or port sent it. Streamlit's own check ignores the port."""
    origin = connection.headers.get("origin")
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return False
    if is_public() and not st.get_option("server.enableCORS"):  # As a hosting service may set.
        return False
    return origin.partition("://")[2] != connection.headers.get("host")


def _is_plain_visit(request: Request) -> bool:
    """Whether it asks for a page, in a way that brings any cookies that the browser has."""
    headers = request.headers
    is_embedded_elsewhere = (
        headers.get("sec-fetch-site") == "cross-site"
        and headers.get("sec-fetch-dest") != "document"
    )
    is_for_a_page = request.method == "GET" and "text/html" in headers.get("accept", "")
    return is_for_a_page and not is_embedded_elsewhere


def _is_https(request: Request) -> bool:
    return request.headers.get("x-forwarded-proto", request.scope["scheme"]).startswith("https")


def _with_new_cookie(send: Send, name: str, value: str) -> Send:
    cookie = with_cookie(Response(), name, value, COOKIE_SECONDS).headers["set-cookie"]

    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append("set-cookie", cookie)
        await send(message)

    return send_with_cookie


def _with_secure_cookies(send: Send) -> Send:
    async def send_secure(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [
                (name, value + b"; Secure" if name == b"set-cookie" else value)
                for name, value in message["headers"]
            ]
        await send(message)

    return send_secure
