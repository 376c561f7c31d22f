"""The ranking, the regions and the rows of the selected node."""

import pandas as pd
import streamlit as st

from core.analysis.explore.regions import Backdrop, regions, suggested
from core.export.spreadsheet import to_csv
from core.views.explore.node import MOST_RANKED, curve_figure, ranking_figure
from core.views.explore.regions import regions_figure
from pages.widgets import charts, state, text, work
from pages.widgets.data.preview import show_rows
from pages.widgets.explore import steps
from pages.widgets.explore.focus import Focus

NO_COLUMN = -1


def ranking(focus: Focus) -> None:
    ranked, measure = focus.here.ranking, focus.measure
    positive = focus.model.schema.target.positive
    bars, *beside = st.columns([3, 2] if positive is not None else 1, gap="medium")
    with bars:
        if not ranked or focus.division.parent.impurity == 0:
            st.caption("No split of this node gains anything within the tree's settings.")
        else:
            figure = ranking_figure(focus.here, measure)
            charts.show(figure, key="explore.ranking", alt="Columns ranked by their best split")
            _all_columns(focus)
    if positive is not None:
        with beside[0]:
            figure = curve_figure(focus.division, positive, measure)
            charts.show(figure, key="explore.curve", alt="The node and its branches on the curve")


def _all_columns(focus: Focus) -> None:
    ranked, schema, scale = focus.here.ranking, focus.model.schema, focus.measure.scale
    if any(candidate.penalty for candidate in ranked[:MOST_RANKED]):
        st.caption("A column of many levels is ranked by its gain less what chance would give it.")
    details = st.expander("Every column", key="explore.every", on_change="rerun")
    if details.open:
        found = {candidate.split.column: candidate for candidate in ranked}
        rows = [
            (schema.names[at], focus.here.question(c.split), c.gain * scale, c.penalty * scale)
            for at, c in found.items()
        ]
        rows += [
            (name, "cannot split", 0, 0) for at, name in enumerate(schema.names) if at not in found
        ]
        table = pd.DataFrame(rows, columns=["Column", "Best split", "Gain", "Penalty for levels"])
        details.dataframe(table if table.iloc[:, -1].any() else table.iloc[:, :-1], hide_index=True)


def region_picture(focus: Focus) -> None:
    workspace, schema = state.workspace(), focus.model.schema
    order, names = suggested(focus.model), schema.names
    if not order:
        st.caption("Every column has too many categories to draw.")
        return
    left, right = st.columns(2)
    across = left.selectbox("Across", order, format_func=names.__getitem__)
    up = right.selectbox(
        "Up",
        [*(column for column in order if column != across), NO_COLUMN],
        format_func=lambda at: f"{schema.target.name} (the target)" if at < 0 else names[at],
    )
    train = focus.fit.train
    backdrop = work.compute(
        "Sampling rows", "explore.backdrop", workspace.prepared_key, lambda: Backdrop.of(train)
    )
    all_steps, step = steps.current()
    model = steps.grown(all_steps, step)
    picture = regions(model, backdrop, (across,) if up == NO_COLUMN else (across, up))
    steps.buttons(all_steps, step, key="regions")
    figure = regions_figure(model, backdrop, picture)
    charts.show(figure, key="explore.regions", alt="The tree's regions over the training rows")
    if picture.fixed:
        text.caption(
            f"The tree uses other columns too. The picture holds {picture.fixed}, while each "
            "point has its own values, so a point's own leaf may not be the region under it."
        )
    if len(backdrop.points) < backdrop.n_rows:
        st.caption(
            f"The points are a sample of {len(backdrop.points):,} of the {backdrop.n_rows:,} "
            f"training rows{', with some of every class' if schema.target.classes else ''}."
        )


def rows(focus: Focus) -> None:
    frame, row_ids, ids = state.table().frame, focus.fit.train.row_ids, focus.here.rows.ids
    show_rows(state.table(), row_ids[ids], first=[focus.model.schema.target.name])
    st.download_button(
        "Download these rows",
        lambda: to_csv(frame.iloc[row_ids[ids]]),
        "node-rows.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )
