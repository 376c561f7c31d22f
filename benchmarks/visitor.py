"""A visitor without a browser, who speaks Streamlit's websocket protocol as the page does."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Element_pb2 import Element
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection, connect

PATIENCE_SECONDS = 180


class Visitor:
    def __init__(self, url: str, socket: ClientConnection, http: requests.Session) -> None:
        self.elements: list[Element] = []
        """What the latest run drew."""
        self._url, self._socket, self._http = url, socket, http
        self._session = self._page = self._query = ""
        self._expanders: dict[str, str] = {}
        self._unfolded: list[WidgetState] = []
        self._cache: dict[str, ForwardMsg] = {}

    def open(self, page: str, query: str | None = None) -> None:
        self._page = page
        self._query = self._query if query is None else query
        self._rerun()

    def widgets(self, kind: str, label: str = "") -> list[Any]:
        found = [getattr(e, kind) for e in self.elements if e.WhichOneof("type") == kind]
        return [widget for widget in found if widget.label.startswith(label)]

    def enter(self, widget: Any, **value: Any) -> None:
        """Change a widget: `enter(slider, double_array_value={"data": [3]})`."""
        self._rerun(WidgetState(id=widget.id, **value))

    def unfold(self, label: str) -> None:
        """Open an expander, which stays open only while each request says so."""
        self._unfolded.append(WidgetState(id=self._expanders[label], bool_value=True))
        self._rerun()

    def upload(self, name: str, data: bytes) -> None:
        """Give a file to the page's first uploader. Raises `HTTPError` if it is refused."""
        request: Any = {"request_id": name, "file_names": [name], "session_id": self._session}
        self._socket.send(BackMsg(file_urls_request=request).SerializeToString())
        urls = self._until("file_urls_response").file_urls_response.file_urls[0]
        self._http.put(
            self._url + urls.upload_url,
            files={"file": (name, data)},
            headers={"X-Xsrftoken": self._http.cookies["_streamlit_xsrf"] or ""},
            timeout=PATIENCE_SECONDS,
        ).raise_for_status()
        file = {"name": name, "size": len(data), "file_id": urls.file_id, "file_urls": urls}
        uploader = self.widgets("file_uploader")[0]
        self.enter(uploader, file_uploader_state_value={"uploaded_file_info": [file]})

    @property
    def seen(self) -> bytes:
        """All that is on the page, with its text, charts and tables."""
        return b"".join(element.SerializeToString() for element in self.elements)

    @property
    def errors(self) -> list[str]:
        crashes = [e.exception.message for e in self.elements if e.HasField("exception")]
        return crashes + [e.alert.body for e in self.elements if e.alert.format == Alert.ERROR]

    def _rerun(self, *changes: WidgetState) -> None:
        state: Any = {
            "page_name": self._page,
            "query_string": self._query,
            "widget_states": {"widgets": [*self._unfolded, *changes]},
            "cached_message_hashes": list(self._cache),
        }
        self._socket.send(BackMsg(rerun_script=state).SerializeToString())
        while self._until("script_finished").script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            pass

    def _until(self, kind: str) -> ForwardMsg:
        while True:
            message = ForwardMsg.FromString(self._socket.recv(PATIENCE_SECONDS, decode=False))
            if message.ref_hash:
                message = self._cache[message.ref_hash]
            elif message.metadata.cacheable:
                self._cache[message.hash] = message
            if message.HasField("new_session"):
                self._session, self.elements = message.new_session.initialize.session_id, []
            elif message.HasField("page_info_changed"):
                self._query = message.page_info_changed.query_string
            elif message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)
            elif message.delta.add_block.HasField("expandable"):
                expander = message.delta.add_block.expandable
                self._expanders[expander.label] = expander.id
            if message.WhichOneof("type") == kind:
                return message


@contextmanager
def visiting(url: str) -> Iterator[Visitor]:
    with requests.Session() as http:
        http.trust_env = False
        http.get(f"{url}/_stcore/health", timeout=PATIENCE_SECONDS)  # Sets the uploads' cookie.
        address = f"{url.replace('http', 'ws', 1)}/_stcore/stream"
        with connect(address, proxy=None, max_size=None, open_timeout=PATIENCE_SECONDS) as socket:
            yield Visitor(url, socket, http)
