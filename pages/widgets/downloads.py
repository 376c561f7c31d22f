"""Downloads that hold what was typed just before the click, and that arrive or say why not.

A click only asks. The next run of the page first settles all changes, then writes the file as it
would compute anything else, and has the browser fetch it.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import quote

import streamlit as st
from starlette.responses import StreamingResponse

from core.errors import UserError
from core.runtime.limits import check_download_size, limits
from core.study.document import Document
from pages.widgets import layout, state, text, work
from pages.widgets.gateway import Delivery

TIMEOUT_SECONDS = 20
CHUNK_BYTES = 1_000_000
PENDING = "downloads.pending"
Content = bytes | str | Iterator[bytes]
"""A whole file, or its blocks, which are made only as the browser takes them."""


@dataclass(eq=False)
class _Download:
    write: Callable[[Document], Content]
    name: str
    mime: str
    on_arrival: Callable[[Document], None] | None
    document: Document | None = None
    delivery: Delivery | None = None
    last_progress: float = field(default_factory=time.monotonic)

    def prepare(self) -> Delivery:
        document = self.document = self.document or state.document()
        label = f"Writing {text.literal(self.name)}"
        written = work.run(label, "download", self, partial(self.write, document))
        content = written.encode() if isinstance(written, str) else written
        name = quote(self.name, safe="")
        headers = {"Content-Disposition": f"attachment; filename*=utf-8''{name}"}
        if isinstance(content, bytes):
            check_download_size(len(content), limits().download_bytes)
            headers["Content-Length"] = str(len(content))
            content = iter([content])
        self.last_progress = time.monotonic()
        response = StreamingResponse(self._chunks(content), 200, headers, self.mime)
        return Delivery(state.visit().key, response)

    def _chunks(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            for start in range(0, len(block), CHUNK_BYTES):
                self.last_progress = time.monotonic()
                yield block[start : start + CHUNK_BYTES]


def button(
    label: str,
    write: Callable[[Document], Content],
    name: str,
    mime: str,
    *,
    on_arrival: Callable[[Document], None] | None = None,
    **options: Any,
) -> bool:
    """A button that downloads a file called `name`. Returns whether it was pressed.

    `write` gets the document as it is after the click, and must not call Streamlit. `on_arrival`
    gets the same document once the browser has the file. `options` are those of `st.button`.
    """

    def request() -> None:
        pending = st.session_state.setdefault(PENDING, {})
        pending.setdefault(name, _Download(write, name, mime, on_arrival))
        layout.redraw_all()

    return st.button(label, on_click=request, **{"icon": ":material/download:", **options})


def are_pending() -> bool:
    """Whether any download has been requested and not yet delivered."""
    return bool(st.session_state.get(PENDING))


def deliver() -> None:
    """Before each page: hand over the files that were asked for."""
    pending: dict[str, _Download] = st.session_state.get(PENDING, {})
    for name, download in list(pending.items()):
        try:
            _send(download)
        except UserError as error:
            with st.container(key="problem-download"):
                text.alert(f"{name} was not downloaded. {error}", "error")
        except Exception:
            pending.pop(name, None)
            raise
        pending.pop(name, None)


def _send(download: _Download) -> None:
    delivery = download.delivery = download.delivery or download.prepare()
    with st.container(key=f"unseen-{delivery.token}"):
        st.iframe(f'<meta http-equiv="refresh" content="0;url={delivery.address}">', height=1)
        placeholder = st.empty()
    while not delivery.arrived.wait(0.2):
        placeholder.empty()  # Lets a newer run take over.
        if time.monotonic() - download.last_progress > TIMEOUT_SECONDS:
            raise UserError("The browser did not fetch it. Allow downloads here, and try again.")
    download.delivery = None
    if download.on_arrival and download.document:
        download.on_arrival(download.document)
    st.toast(f"Your browser has {text.literal(download.name)}", icon=":material/check:")
