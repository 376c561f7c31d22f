"""Why the selected node splits as it does, the tree's regions, and the node's rows."""

import streamlit as st

from core.analysis.splits.regions import Backdrop, regions, suggested
from core.analysis.splits.story import ranking_table
from core.present.explore.curve import curve_html
from core.present.explore.regions import regions_figure
from core.present.explore.sums import MOST_RANKED, ranking_html
from pages.widgets import charts, grids, state, text, work
from pages.widgets.explore import arithmetic, steps
from pages.widgets.explore.focus import Focus

NO_COLUMN = -1


def why(focus: Focus) -> None:
    measure, positive = focus.measure, focus.model.schema.target.positive
    steps.chart(focus)
    with st.container():
        arithmetic.measure_controls(focus)
        if focus.here.ranking and focus.division.parent.impurity > 0:
            st.html(ranking_html(focus.here, measure))
            _all_columns(focus)
        arithmetic.working(focus.division, measure)
    if positive is not None:
        st.html(curve_html(focus.division, positive, measure))
        if focus.division.children:
            st.caption("Blue dots are the branches. The gain is the drop to their weighted mean.")


def _all_columns(focus: Focus) -> None:
    ranked, schema, measure = focus.here.ranking, focus.model.schema, focus.measure
    penalised = any(candidate.penalty for candidate in ranked[:MOST_RANKED])
    if penalised:
        st.caption("A column of many levels is ranked by the gain that should hold on new rows.")
    elif len(schema.columns) == len(ranked) <= MOST_RANKED:
        return
    details = st.expander(
        f"All {len(schema.columns):,} columns",
        key="explore.every",
        on_change="rerun",
        type="compact",
    )
    if details.open:
        details.dataframe(ranking_table(focus.here, measure), hide_index=True)


def region_picture(focus: Focus) -> None:
    study, schema = state.study(), focus.model.schema
    order, names = suggested(focus.model), schema.names
    if not order:
        st.caption("Every column has too many categories to draw.")
        return
    choices = st.container(horizontal=True)
    across = choices.selectbox("Across", order, format_func=names.__getitem__)
    up = choices.selectbox(
        "Up",
        [*(column for column in order if column != across), NO_COLUMN],
        format_func=lambda at: f"{schema.target.name} (the target)" if at < 0 else names[at],
    )
    train = focus.fit.train
    backdrop = work.compute(
        "Sampling rows", "explore.backdrop", study.prepared_key, lambda: Backdrop.of(train)
    )
    all_steps, step = steps.current()
    model = steps.grown(all_steps, step)
    picture = regions(model, backdrop, (across,) if up == NO_COLUMN else (across, up))
    figure = regions_figure(model, backdrop, picture)
    charts.show(figure, key="explore.regions", alt="The tree's regions over the training rows")
    if picture.fixed:
        text.caption(
            f"The tree uses other columns too. The picture holds {picture.fixed}, so a point "
            "with other values may belong to another leaf than the one under it."
        )
    if picture.undrawn:
        st.caption(f"Points left out for a missing or infinite value: {picture.undrawn:,}.")
    if len(backdrop.points) < backdrop.n_rows:
        st.caption(
            f"The points are a sample of {len(backdrop.points):,} of the {backdrop.n_rows:,} "
            f"training rows{', favouring rare classes' if schema.target.classes else ''}."
        )
    steps.chart(focus)


def rows(focus: Focus) -> None:
    table, at_node = state.table(), focus.fit.train.row_ids[focus.here.rows.ids]
    grids.show_rows(table, at_node, first=[focus.model.schema.target.name])
    grids.download_rows(table, at_node, "node-rows.csv")
