"""What the server does when it starts, and when a page fails unexpectedly."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Thread

import streamlit as st


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    Thread(target=_warm_up, name="treelens-warm-up", daemon=True).start()
    yield


def _warm_up() -> None:
    """Fit the default example while the first visitor's browser is still loading."""
    from core import link

    link.from_params({}).model()
    # The libraries' objects live for ever, so later collections need not walk them.
    gc.freeze()


def on_error(_: Exception) -> bool:
    """Streamlit has logged the traceback; the visitor gets a sentence."""
    st.error(
        "Treelens could not draw this part of the page. Your table and settings are unchanged. "
        "Try another setting, or save the project on the Share page."
    )
    return True
