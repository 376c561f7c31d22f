"""A table on its way in. The loaded one stays until this one has been read and prepared.

One that fails waits here with its problem, so that an answer can still get it in.
"""

from dataclasses import dataclass

import streamlit as st

from core.data.options import AmbiguousFileError, ReadOptions
from core.data.table import Table
from core.errors import UserError
from core.study.revising import reread, retarget
from core.study.saving import project_of
from core.study.study import Study
from pages.widgets import layout, saving, state, text, work
from pages.widgets.data import assumptions

ARRIVAL = "data.arrival"


@dataclass
class Arrival:
    workspace: Study
    reading: ReadOptions
    table: Table | None = None
    problem: UserError | None = None

    def check(self) -> None:
        """Read and prepare the table, or note what stops that."""
        before = self.workspace

        def read(options: ReadOptions) -> Table:
            return before.with_settings(before.settings.replace(reading=options)).table()

        try:
            self.workspace = before.with_settings(reread(before.settings, self.reading, read))
            self.table = self.workspace.table()
            self.workspace.prepared()
        except UserError as error:
            self.problem = error.with_traceback(None)


def offer(workspace: Study, reading: ReadOptions | None = None) -> None:
    """Try a workspace on the next run, with other reading options if they are given."""
    st.session_state[ARRIVAL] = Arrival(workspace, reading or workspace.settings.reading)
    layout.redraw_all()


def settle() -> None:
    arrival: Arrival | None = st.session_state.get(ARRIVAL)
    if arrival is None:
        return
    current, source = state.workspace(), arrival.workspace.source
    assert source is not None
    project = project_of(current)
    # A project's own table is read with the project's options, so it needs no check here.
    awaited = current.source is None and project and project.data.digest == source.digest
    if arrival.problem is None and not awaited:
        work.run(f"Reading {text.literal(source.name)}", "arrival", id(arrival), arrival.check)
    if arrival.problem is not None:
        _ask(arrival, source.name, is_new=source is not current.source)
        if source is not current.source:
            st.stop()  # What follows is about the loaded table, and would pass for this one.
        return
    _dismiss()
    if source is not current.source:
        saving.replace_workspace(arrival.workspace)
    revised = arrival.workspace.settings
    state.change({name: revised.get(name) for name in ("reading", "preparation", "cutoff")})
    st.rerun()


def _ask(arrival: Arrival, name: str, *, is_new: bool) -> None:
    def retry(reading: ReadOptions) -> None:
        offer(arrival.workspace, reading)

    def aim(target: str) -> None:
        settings = arrival.workspace.settings.set(retarget(target))
        offer(arrival.workspace.with_settings(settings), arrival.reading)

    problem, table = arrival.problem, arrival.table
    with st.container(border=True, key=None if is_new else "problem-reading"):
        if isinstance(problem, AmbiguousFileError):
            text.say(f"{name} needs an answer before it can be loaded.")
            assumptions.ask(problem.question, arrival.reading, retry, "arrival")
        else:
            undone = f"{name} was not loaded." if is_new else "Nothing was changed."
            text.alert(f"{undone} {problem}", "error")
        if table is not None and len(table.columns) > 1:
            st.selectbox(
                "Predict another column",
                [column.name for column in table.columns],
                index=None,
                **state.tied("arrival.target", None, aim),
            )
        with st.expander("Change how it is read"):
            assumptions.controls(arrival.reading, table, retry, "arrival")
        st.button("Cancel", on_click=_dismiss)


def _dismiss() -> None:
    st.session_state.pop(ARRIVAL, None)
