"""The requests that the browser makes beside Streamlit's own: for its key, and for a delivery.

A delivery is a response that a page has prepared, such as a file. It is given once, and only to the
browser that holds its owner's key.
"""

import secrets
from dataclasses import dataclass, field
from threading import Event
from weakref import WeakValueDictionary

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

KEY_COOKIE, SETTINGS_COOKIE = "treelens_key", "treelens_settings"
COOKIE_SECONDS = 400 * 86_400
"""The longest that browsers allow. Each visit starts it anew."""

_deliveries: WeakValueDictionary[str, "Delivery"] = WeakValueDictionary()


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


def with_cookie(response: Response, name: str, value: str, seconds: int) -> Response:
    """The response, with a cookie that scripts cannot read and that lasts `seconds`."""
    response.set_cookie(name, value, seconds, httponly=True, samesite="lax")
    return response


class Gateway:
    """Middleware that serves deliveries, and sets the key's cookie with each HTML page."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        key = request.cookies.get(KEY_COOKIE)
        if token := request.query_params.get("delivery"):
            delivery = _deliveries.get(token)
            if delivery is None or delivery.owner not in (None, key):
                return await Response(status_code=404)(scope, receive, send)
            del _deliveries[token]
            await delivery.response(scope, receive, send)
            return delivery.arrived.set()
        if "text/html" not in request.headers.get("accept", ""):
            return await self._app(scope, receive, send)
        cookie = with_cookie(Response(), KEY_COOKIE, key or secrets.token_urlsafe(), COOKIE_SECONDS)

        async def with_key(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("set-cookie", cookie.headers["set-cookie"])
            await send(message)

        await self._app(scope, receive, with_key)
