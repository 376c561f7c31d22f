"""What the server does when it starts, while it runs, and when a page fails unexpectedly.

A public one also counts its visitors, and lets go of all that they leave behind. Streamlit would
end a disconnected session only when some later visitor disconnects too.
"""

import asyncio
import gc
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Lock, Thread
from typing import TYPE_CHECKING
from uuid import uuid4

import streamlit as st
from starlette.formparsers import MultiPartParser

from core.runtime.limits import MB, is_public, limits
from core.runtime.owner import owner_token, with_token
from pages.widgets.gateway import single_use_token

if TYPE_CHECKING:
    from pages.widgets.internals import Session

SWEEP_SECONDS = 10.0
KEPT_UPLOADS = 2
"""No page has more uploaders, and a page takes what it needs from a file as it arrives."""

_visitors: dict[str, tuple["Session", float]] = {}
"""Each with the time at which they were last seen to be connected."""
_lock = Lock()


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """Set the server up, before it takes its first request."""
    from pages.widgets import internals

    internals.finish_callbacks_first()
    # Starlette would write any upload over 1 MB to a temporary file. Zero means never.
    MultiPartParser.spool_max_size = 0
    if is_public():
        _apply_public_options()
    Thread(target=_warm_up, name="treelens-warm-up", daemon=True).start()
    _announce_address()
    asyncio.get_running_loop().call_later(SWEEP_SECONDS, _clean_up_periodically)
    yield


def admit() -> None:
    """Give this visitor a place, or end their page with a note that there is none."""
    if (max_visitors := limits().visitors) is None:
        return
    from pages.widgets.internals import Session

    session = Session.current()
    with _lock:
        if session.id in _visitors or len(_visitors) < max_visitors:
            _visitors[session.id] = session, time.monotonic()
            return
    st.info(
        f"This server takes {max_visitors} visitors at a time, and is full. Try again in a minute."
    )
    st.button("Try again")
    st.stop()


def sweep() -> None:
    """Drop old uploads, and all data of those who have left. Runs on the server's event loop."""
    from pages.widgets import internals

    now, gone = time.monotonic(), []
    with _lock:
        for session, last_seen in list(_visitors.values()):
            if session.is_connected:
                _visitors[session.id] = session, now
            elif now - last_seen > limits().away_seconds:
                gone.append(_visitors.pop(session.id)[0])
    internals.drop_uploads(KEPT_UPLOADS)
    for session in gone:
        session.close()
    if gone:
        # Results hold cycles, and some may have been frozen along with the libraries.
        gc.unfreeze()
        gc.collect()
        gc.freeze()


def on_error(_: Exception) -> bool:
    """Streamlit has logged the traceback; the visitor gets a sentence, and the ways out of it."""
    from pages.widgets import downloads, saving

    st.error(
        "Treelens could not draw this part of the page. Your table and settings are unchanged. "
        "Try Undo or another setting, or save the project."
    )
    if "workspace" in st.session_state:
        # The sidebar may not have been reached. Several sections can fail in one run.
        key = f"error.{uuid4()}"
        with st.container(horizontal=True):
            saving.history_buttons(key)
            saving.save_project_button(f"{key}.save")
        downloads.deliver()
    return True


def _apply_public_options() -> None:
    """Done here and not by flags, as a host may give us nothing but the environment variable."""
    from pages.widgets import internals

    internals.hold_options(
        {
            "server.maxUploadSize": limits().file_bytes // MB,
            "server.maxWidgetStateSize": 2,
            "server.headless": True,
            "client.showErrorDetails": "none",
        }
    )


def _announce_address() -> None:
    """Streamlit opens no browser for an `st.App`."""
    address, port, base, certificate = (
        st.get_option(f"server.{name}")
        for name in ("address", "port", "baseUrlPath", "sslCertFile")
    )
    host = "localhost" if address in (None, "0.0.0.0", "::") else address
    host = f"[{host}]" if ":" in host else host
    scheme = "https" if certificate else "http"
    url = f"{scheme}://{host}:{port}/{base.strip('/')}".rstrip("/")
    printed = opened = url
    if not is_public():
        printed, opened = with_token(url, owner_token()), with_token(url, single_use_token())
    print(f"Treelens is at {printed}  (Ctrl+C stops it)", flush=True)
    if not st.get_option("server.headless"):
        Thread(target=webbrowser.open, args=(opened,), daemon=True).start()


def _warm_up() -> None:
    """Fit the default example while the first visitor's browser is still loading."""
    from core.study.link import warm_up

    warm_up()
    # The libraries' objects live for ever, so later collections need not walk them.
    gc.freeze()
    gc.set_threshold(2_000)  # The command line raises it, which suits only a short process.


def _clean_up_periodically() -> None:
    # The next round is scheduled first, so that a failure in this one is logged and not the last.
    asyncio.get_running_loop().call_later(SWEEP_SECONDS, _clean_up_periodically)
    sweep()
    if max_bytes := limits().server_bytes:
        from core.runtime.memo import evict_least_recent

        evict_least_recent(max_bytes)
