"""Who is here, and letting go of what they leave behind.

Left to itself, Streamlit keeps every upload until its session ends, and ends a disconnected
session only when some later visitor disconnects too. On a quiet server that is never.
"""

import gc
import time
from dataclasses import dataclass, field
from threading import Lock

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.fragment import FragmentStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState

from core.runtime.limits import limits

KEPT_UPLOADS = 2
"""No page has more uploaders, and a page takes what it needs from a file as it arrives."""


@dataclass
class _Visitor:
    state: SessionState
    dialogs: FragmentStorage
    connected: float = field(default_factory=time.monotonic)
    """When they were last seen to be connected."""

    def forget(self) -> None:
        """Streamlit's loop holds on to the last session that it served, even a closed one."""
        SessionState.__init__(self.state)  # Unlike `clear`, this drops the widgets' callbacks.
        self.dialogs.clear()


_visitors: dict[str, _Visitor] = {}
_lock = Lock()


def admit() -> None:
    """Give this visitor a place, or end their page with a note that there is none."""
    run, most = get_script_run_ctx(), limits().visitors
    assert run is not None
    with _lock:
        if run.session_id in _visitors or most is None or len(_visitors) < most:
            _visitors[run.session_id] = _Visitor(run.session_state._state, run.fragment_storage)
            return
    st.info(f"This server takes {most} visitors at a time, and is full. Try again in a minute.")
    st.button("Try again")
    st.stop()


def sweep(runtime: Runtime) -> None:
    """Drop old uploads, and all data of those who have left. Runs on the server's event loop."""
    now, gone = time.monotonic(), {}
    with _lock:
        for session, visitor in list(_visitors.items()):
            if runtime.is_active_session(session):
                visitor.connected = now
            elif now - visitor.connected > limits().away_seconds:
                gone[session] = _visitors.pop(session)
    uploads = runtime.uploaded_file_mgr
    assert isinstance(uploads, MemoryUploadedFileManager)
    for session, files in list(uploads.file_storage.items()):
        for file in list(files)[:-KEPT_UPLOADS]:
            uploads.remove_file(session, file)
    for session, visitor in gone.items():
        runtime.close_session(session)
        visitor.forget()
    if gone:
        # A download is only marked by the first pass, which closing the session made.
        runtime.media_file_mgr.remove_orphaned_files()
        # Results hold cycles, and some may have been frozen along with the libraries.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
