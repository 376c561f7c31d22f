"""Who is here, and letting go of what they leave behind.

Left to itself, Streamlit keeps every upload until its session ends, and ends a disconnected
session only when some later visitor disconnects too. On a quiet server that is never.
"""

import gc
import time
from threading import Lock

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from core.limits import limits

KEPT_UPLOADS = 2
"""No page has more uploaders, and a page takes what it needs from a file as it arrives."""

_last_connected: dict[str, float] = {}
_lock = Lock()


def admit() -> None:
    """Give this visitor a place, or end their page with a note that there is none."""
    context, most = get_script_run_ctx(), limits().visitors
    assert context is not None
    with _lock:
        if context.session_id in _last_connected or most is None or len(_last_connected) < most:
            _last_connected[context.session_id] = time.monotonic()
            return
    st.info(f"This server takes {most} visitors at a time, and is full. Try again in a minute.")
    st.button("Try again")
    st.stop()


def sweep(runtime: Runtime) -> None:
    """Drop old uploads, and all data of those who have left. Runs on the server's event loop."""
    now = time.monotonic()
    with _lock:
        for session in filter(runtime.is_active_session, _last_connected):
            _last_connected[session] = now
        gone = [s for s, seen in _last_connected.items() if now - seen > limits().away_seconds]
        for session in gone:
            del _last_connected[session]
    uploads = runtime.uploaded_file_mgr
    assert isinstance(uploads, MemoryUploadedFileManager)
    for session, files in list(uploads.file_storage.items()):
        for file in list(files)[:-KEPT_UPLOADS]:
            uploads.remove_file(session, file)
    for session in gone:
        runtime.close_session(session)
    if gone:
        # A download is only marked by the first pass, which closing the session made.
        runtime.media_file_mgr.remove_orphaned_files()
        # A session is full of cycles, and may have been frozen along with the libraries.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
