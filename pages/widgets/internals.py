"""All that reaches into Streamlit's private parts.

tests/pages/test_public_server.py or tests/browser/test_segments_page.py fails if one changes.
"""

from collections.abc import Callable, Mapping
from functools import cache
from threading import Event
from typing import Any, NamedTuple

from streamlit import config
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState

CALLBACK_SECONDS = 0.5
"""The longest that a click waits for the callbacks of the one before."""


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


@cache
def finish_callbacks_first() -> None:
    """Have each click wait for the callbacks of the one before, which take a moment.

    Streamlit stops a run as soon as the next is asked for. On a busy server that may be before
    its callbacks, and the click, or what was typed before a change of page, would be lost.
    """
    request_rerun, call_back = AppSession.request_rerun, SessionState.on_script_will_rerun
    unfinished: dict[str, Event] = {}

    def request_in_turn(session: AppSession, client_state: ClientState | None) -> None:
        if earlier := unfinished.get(session.id):
            earlier.wait(CALLBACK_SECONDS)
            unfinished.pop(session.id, None)
        if client_state and not client_state.fragment_id:  # A fragment's run waits its turn.
            unfinished[session.id] = Event()
        request_rerun(session, client_state)

    def call_back_and_tell(state: SessionState, *arguments: Any, **named: Any) -> None:
        try:
            call_back(state, *arguments, **named)
        finally:
            if (run := get_script_run_ctx()) and (done := unfinished.pop(run.session_id, None)):
                done.set()

    AppSession.request_rerun = request_in_turn  # type: ignore[method-assign, assignment]
    SessionState.on_script_will_rerun = call_back_and_tell  # type: ignore[method-assign, assignment]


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
