"""All that reaches into Streamlit's private parts. No page needs it on the user's own machine.

tests/pages/test_public_server.py fails if one of those parts changes.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from streamlit import config
from streamlit.runtime import Runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState


class Session(NamedTuple):
    """A Streamlit session, which can be closed from outside its own script."""

    id: str
    forget: Callable[[], None]
    """Drops its state. Streamlit's loop holds on to the last session that it served."""

    @staticmethod
    def current() -> "Session":
        run = get_script_run_ctx()
        assert run is not None
        state, fragments = run.session_state._state, run.fragment_storage

        def forget() -> None:
            SessionState.__init__(state)  # Unlike `clear`, this drops the widgets' callbacks.
            fragments.clear()

        return Session(run.session_id, forget)

    @property
    def is_connected(self) -> bool:
        return Runtime.instance().is_active_session(self.id)

    def close(self) -> None:
        Runtime.instance().close_session(self.id)
        self.forget()
        # Closing a session only marks its pictures.
        Runtime.instance().media_file_mgr.remove_orphaned_files()


def drop_uploads(kept: int) -> None:
    """Drop all but each session's latest `kept` uploads. Streamlit would hold them to its end."""
    uploads = Runtime.instance().uploaded_file_mgr
    assert isinstance(uploads, MemoryUploadedFileManager)
    for session, files in list(uploads.file_storage.items()):
        for file in list(files)[:-kept]:
            uploads.remove_file(session, file)


def hold_options(options: Mapping[str, Any]) -> None:
    """Set options now, and again whenever a change to config.toml has reset them."""

    def apply() -> None:
        for name, value in options.items():
            config._set_option(name, value, "Treelens")

    apply()
    config.on_config_parsed(apply, force_connect=True)
