"""What the server does when it starts, while it runs, and when a page fails unexpectedly."""

import asyncio
import gc
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from threading import Thread

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import cli_util, config
from streamlit.runtime import Runtime
from streamlit.web.server import server_util

from core.runtime.limits import MB, is_public, limits
from pages.widgets import visitors

SWEEP_SECONDS = 10.0


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    # Starlette would write any upload over 1 MB to a temporary file. Zero means never.
    MultiPartParser.spool_max_size = 0
    if is_public():
        _tighten()
    Thread(target=_warm_up, name="treelens-warm-up", daemon=True).start()
    _announce()
    asyncio.get_running_loop().call_later(SWEEP_SECONDS, _keep_house)
    yield


def _tighten() -> None:
    """Done here and not by flags, as a host may give us nothing but the environment variable."""
    for name, value in {
        "server.maxUploadSize": limits().file_bytes // MB,
        "server.maxWidgetStateSize": 2,
        "server.headless": True,
        "client.showErrorDetails": "none",
    }.items():
        config.set_option(name, value)
    # Streamlit writes each download in this pool, outside the jobs' turns.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2))


def _announce() -> None:
    """Streamlit opens no browser for an `st.App`."""
    address = config.get_option("server.address") or "localhost"
    url = server_util.get_url(server_util.get_display_address(address))
    print(f"Treelens is at {url}  (Ctrl+C stops it)", flush=True)
    if not config.get_option("server.headless"):
        Thread(target=cli_util.open_browser, args=(url,), daemon=True).start()


def _warm_up() -> None:
    """Fit the default example while the first visitor's browser is still loading."""
    from core.study.link import warm_up

    warm_up()
    # The libraries' objects live for ever, so later collections need not walk them.
    gc.freeze()
    gc.set_threshold(2_000)  # The command line raises it, which suits only a short process.


def _keep_house() -> None:
    # The next round is booked first, so that a failure in this one is logged and not the last.
    asyncio.get_running_loop().call_later(SWEEP_SECONDS, _keep_house)
    visitors.sweep(Runtime.instance())
    if room := limits().server_bytes:
        from core.runtime.memo import shed

        shed(room)


def on_error(_: Exception) -> bool:
    """Streamlit has logged the traceback; the visitor gets a sentence."""
    st.error(
        "Treelens could not draw this part of the page. Your table and settings are unchanged. "
        "Try another setting, or save the project on the Share page."
    )
    return True
