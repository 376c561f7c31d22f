"""Controls to load a table or a project, and to retry a table that was refused."""

import streamlit as st

from core.data.examples import EXAMPLES
from core.data.read_options import AmbiguousFileError, ReadOptions
from core.data.source import Source
from core.present.inspection.sentences import public_limits
from core.runtime.limits import is_public
from core.study import link
from core.study.study import Study
from core.study.update_settings import with_target
from pages.widgets import saving, state, text
from pages.widgets.data import reading
from pages.widgets.uploads import uploader

FORMATS = (
    "CSV or other text, Excel, OpenDocument, Parquet, Arrow, SPSS, Stata, SAS, ARFF, JSON Lines or "
    "SQLite, also compressed. A saved project opens as a project."
)


def upload_control() -> None:
    def open_source(source: Source) -> None:
        if source.is_project:
            saving.open_project(source)
        else:
            state.workspace_for_request().open(Study(source))

    uploader("Upload your own table", "data.upload", open_source, help=FORMATS)


def example_control() -> None:
    def choose(name: str | None) -> None:
        if name:
            state.workspace_for_request().open(link.from_params({"example": name}))

    source = state.document().source
    st.selectbox(
        "Or try an example",
        list(EXAMPLES),
        index=None,
        format_func=lambda name: EXAMPLES[name].title,
        placeholder="Choose an example",
        **state.bind_value("data.example", source and source.example, choose),
    )


def public_notice() -> None:
    if is_public():
        st.caption(public_limits())


def project_control() -> None:
    with st.expander("Open a saved project", icon=":material/folder_open:"):
        saving.open_project_control()


def retry_panel() -> None:
    """Show why a table could not be read or prepared, with the options to try it again."""
    refusal = state.workspace().refusal
    if not (refusal and (tried := refusal.tried)):
        return

    def retry(options: ReadOptions) -> None:
        state.workspace_for_request().retry(options)

    def choose_target(target: str) -> None:
        state.workspace_for_request().retry(changes=dict(with_target(tried.settings, target)))

    problem, table, options = refusal.error, refusal.table, tried.settings.reading
    with st.container(border=True, key=None if refusal.is_new else "problem-reading"):
        if isinstance(problem, AmbiguousFileError):
            text.say(f"{tried.data.name} needs an answer before it can be loaded.")
            reading.ask(problem.question, options, retry, "arrival")
        else:
            text.alert(refusal.message, "error")
        if table is not None and len(table.columns) > 1:
            st.selectbox(
                "Predict another column",
                [column.name for column in table.columns],
                index=None,
                **state.bind_value("arrival.target", None, choose_target),
            )
        with st.expander("Change how it is read"):
            reading.controls(options, table, retry, "arrival")
        st.button("Cancel", on_click=state.workspace().dismiss)
    if refusal.is_new:
        st.stop()  # What follows is about the loaded table, and would pass for this one.
