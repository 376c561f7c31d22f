"""The ways to bring in a table: an upload, an example, or a saved project."""

import streamlit as st

from core.data.examples import EXAMPLES
from core.data.source import Source
from core.errors import UserError
from core.runtime.limits import MB, is_public, limits
from core.settings.examples import example_settings
from core.study.study import Study
from pages.widgets import saving, state

UPLOADS = "data.uploads"


def upload_control() -> None:
    # A new key empties the uploader, which frees its copy and lets the same file be sent again.
    key = f"data.upload.{st.session_state.setdefault(UPLOADS, 0)}"

    def receive() -> None:
        if upload := st.session_state[key]:
            st.session_state[UPLOADS] += 1
            try:
                state.changing().open(Study(Source.from_bytes(upload.name, upload.getvalue())))
            except UserError as error:
                state.notify(str(error))

    st.file_uploader(
        "Upload your own table",
        key=key,
        on_change=receive,
        help="CSV or other text, also gzipped or zipped; Excel, OpenDocument or Parquet.",
        max_upload_size=limits().file_bytes // MB if is_public() else None,
    )


def example_control() -> None:
    def choose(name: str | None) -> None:
        if name:
            state.changing().open(Study(EXAMPLES[name].source(), example_settings(name)))

    source = state.study().source
    st.selectbox(
        "Or try an example",
        list(EXAMPLES),
        index=None,
        format_func=lambda name: EXAMPLES[name].title,
        placeholder="Choose an example",
        **state.tied("data.example", source and source.example, choose),
    )


def public_notice() -> None:
    if is_public():
        most = limits()
        st.caption(
            f"This is a shared server. It takes up to {most.file_bytes // MB} MB "
            f"({most.unpacked_bytes // MB} MB unpacked), {most.rows:,} rows, {most.columns} "
            f"columns, {most.cells:,} cells and {most.classes} classes. It gives a computation "
            f"{most.job_seconds:g} seconds, and your results {(most.visitor_bytes or 0) // MB} MB. "
            "An upload is kept in memory only, is seen by no other visitor, and is gone "
            f"{most.away_seconds:g} seconds after you leave."
        )


def project_control() -> None:
    with st.expander("Open a saved project", icon=":material/folder_open:"):
        saving.open_project_control()
