"""The one way to take a file from the user."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from core.data.source import Source
from core.errors import UserError
from core.present.inspection.sentences import too_large
from core.runtime.limits import MB, is_public, limits
from pages.widgets import state

UPLOAD_COUNT = "uploads.count"
# The browser turns an oversized file away without telling the server, so only it can show why.
_TOO_LARGE_STYLE = """<style>
[class*=st-key-uploader]:not(:has([role=alert])) > :has(.refused) { display: none }
.refused { margin: 0; padding: .75rem 1rem; border-radius: .5rem; background: #f443 }
</style>"""


def uploader(label: str, name: str, on_upload: Callable[[Source], None], **options: Any) -> None:
    """A file uploader that passes each file to `on_upload`, and shows any `UserError` from it."""
    # A new key empties the uploader, which frees its copy and lets the same file be sent again.
    key = f"{name}.{st.session_state.setdefault(UPLOAD_COUNT, 0)}"

    def receive() -> None:
        if upload := st.session_state[key]:
            st.session_state[UPLOAD_COUNT] += 1
            try:
                on_upload(Source.from_bytes(upload.name, upload.getvalue()))
            except UserError as error:
                state.report_error(str(error))

    with st.container(key=f"uploader-{name}"):
        max_megabytes = limits().file_bytes // MB if is_public() else None
        st.file_uploader(
            label, key=key, on_change=receive, max_upload_size=max_megabytes, **options
        )
        if is_public():
            st.html(f'{_TOO_LARGE_STYLE}<p class="refused">{too_large()}</p>')
