"""A download that includes what was typed just before the click.

Streamlit writes a download with the function of the last finished run, while a text field sends
its value only as the click leaves it. So the file waits for the run that reports the click.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import streamlit as st

PATIENCE_SECONDS = 15
"""That run can be cut short before it reaches the button, as by a change of page."""


@dataclass
class _Newest:
    write: Callable[[], str | bytes]
    clicked: Event = field(default_factory=Event)

    def content(self) -> str | bytes:
        self.clicked.wait(PATIENCE_SECONDS)
        self.clicked.clear()
        return self.write()


def fresh_download(
    label: str, write: Callable[[], str | bytes], name: str, mime: str, *, key: str, **more: Any
) -> None:
    """Like `st.download_button`. The run that follows a click must draw it again."""
    newest = st.session_state.setdefault(f"{key}.newest", _Newest(write))
    newest.write = write
    if st.download_button(label, newest.content, name, mime, key=key, **more):
        newest.clicked.set()
