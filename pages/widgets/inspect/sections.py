"""Inspect's tabs: the target, the missing values, and the columns ranked, alone and in pairs."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.analysis.inspection.missing import PATTERN_COLUMNS, MissingValues
from core.objective.classification import is_imbalanced
from core.present.bars import MOST_BARS
from core.present.inspection import bins as shown_bins
from core.present.inspection import charts as draw
from core.present.inspection import sentences as words
from core.study import inspection
from pages.widgets import charts, grids, state, text

PAIRED = 4
BIN_CHOICES = (None, *range(2, 13))


def balance() -> None:
    in_use = inspection.in_use(state.study())
    text.say(words.baseline(in_use, state.study().words))
    if in_use.target.classes:
        charts.show(draw.class_balance(in_use, state.study().words), alt="The rows of each class")
    else:
        summary = inspection.summary(state.study(), in_use.target.name)
        charts.show(
            draw.distribution(summary, state.study().words), alt="The target's distribution"
        )
        text.caption(" · ".join(map(" ".join, words.target_figures(in_use, summary).items())))


def missing() -> None:
    missing = inspection.missing_values(state.study())
    if not missing.cells:  # Otherwise a finding says it.
        text.say(words.missing_in_brief(missing))
        st.caption("If a value such as -999 means missing, say so on the Data page's Columns tab.")
        return
    st.markdown("Missing values, by column")
    charts.show(draw.missing_by_column(missing), alt="Missing values in each column")
    if len(missing.cells) > draw.MAX_COLUMNS:
        st.caption(f"The {draw.MAX_COLUMNS} with the most. The Data page lists every column.")


def missing_in_detail() -> None:
    missing = inspection.missing_values(state.study())
    if missing.cells:
        st.subheader("Where values are missing", anchor=False)
        _effects(missing)
        _pattern(missing)
        _rows(missing)


def _pattern(missing: MissingValues) -> None:
    pattern = inspection.missing_pattern(state.study())
    together, along = st.columns(2, gap="medium")
    with together:
        st.caption("Which are missing together: the commonest combinations.")
        charts.show(draw.missing_combinations(pattern), alt="Combinations of missing values")
    with along:
        st.caption("Where they fall in the file: a stronger colour means more missing.")
        charts.show(draw.missing_along_rows(pattern), alt="Missing values along the rows")
    if len(missing.cells) > PATTERN_COLUMNS:
        st.caption(f"Only the {PATTERN_COLUMNS} columns with the most missing values are shown.")


def _rows(missing: MissingValues) -> None:
    name = st.selectbox(
        "Show the rows with a missing value in",
        list(missing.cells),
        None,
        format_func=state.column_label(),
        placeholder="Choose a column",
        width=320,
    )
    if name is None:
        return
    rows = inspection.rows_with_missing(state.study(), name)
    grids.show_rows(state.table(), rows, [name])
    grids.download_rows(state.table(), rows, "missing.csv")


def _effects(missing: MissingValues) -> None:
    sentence, effects = words.missing_effects(missing, state.prepared().schema.target)
    text.say(sentence)
    if len(effects):
        st.dataframe(effects, hide_index=True)


def ranking() -> None:
    study, train = state.study(), state.prepared().train
    ranked = inspection.ranking(study)
    text.say(words.best_column(ranked, train.schema))
    information = inspection.information_values(study, MOST_BARS)
    charts.show(draw.ranking_bars(ranked, information), alt="Columns ranked by their best split")
    st.caption(
        words.ranking_basis(train, study.settings.growth)
        + (" IV is the information value of the column's bins." if information else ""),
        help="Impurity is how mixed the target is, by the criterion that the tree is grown by.",
    )
    listed = st.expander("Every column's best split", key="inspect.splits", on_change="rerun")
    if listed.open:
        table = words.ranking_table(ranked, train.schema)
        if information:
            table[shown_bins.INFORMATION] = inspection.information_values(study)
        listed.dataframe(
            table,
            hide_index=True,
            column_config={"Removes": st.column_config.NumberColumn(format="percent")},
        )


def one_column() -> None:
    st.subheader("One column", anchor=False)
    study = state.study()
    ranked = [best.name for best in inspection.ranking(study)]
    names = list(dict.fromkeys([*ranked, *(column.name for column in study.table().columns)]))
    in_use = inspection.in_use(study)
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    name = controls.selectbox("Column", names, format_func=state.column_label(), width=320)
    _bins(name, controls)
    within_class = bool(in_use.target.classes) and st.toggle(
        "Scale each class to 100%",
        is_imbalanced(in_use.class_rows),
        help="Makes a rare class as visible as a common one.",
    )
    summary = inspection.summary(study, name)
    picture, figures = st.columns([2, 1], gap="medium")
    with picture:
        figure = draw.distribution(summary, state.study().words, within_class=within_class)
        charts.show(figure, key="inspect.distribution", alt="The column's distribution")
        if outliers := summary.distribution.outliers:
            st.caption(f"The outermost bars include the {outliers:,} that lie beyond the axis.")
    figures.html(words.figures_html(summary))
    listed = "Its values" if len(summary.values) == summary.unique else "Its commonest values"
    values = st.expander(listed, key="inspect.values", on_change="rerun")
    if values.open:
        counts = pd.DataFrame(words.value_counts(summary), columns=["Value", "Rows"])
        values.dataframe(counts, hide_index=True)


def _bins(name: str, controls: DeltaGenerator) -> None:
    study, schema = state.study(), state.prepared().schema
    if name not in schema.names:
        st.caption("Only a column that the tree may split on has bins.")
        return
    column = schema.columns[schema.names.index(name)]
    n_bins = controls.selectbox(
        "Bins",
        BIN_CHOICES,
        format_func=lambda n: str(n or "Automatic"),
        placeholder="Automatic",
        width=130,
        help="As many as differ clearly, or this many at most. Missing values have one more.",
    )
    has_direction = (column.continuous or column.ordered) and len(schema.target.classes) <= 2
    monotone = has_direction and controls.toggle(
        "Monotone", help="Only bins along which the target always rises, or always falls."
    )
    bins = inspection.bins(study, name, n_bins, monotone)
    table = shown_bins.bins_table(bins, schema, study.words)
    text.say(shown_bins.bins_in_brief(bins, schema, study.words))
    picture, listed = st.columns([1, 2], gap="medium")
    with picture:
        charts.show(
            shown_bins.bins_figure(bins, schema, study.words),
            key="inspect.bins",
            alt="The target by bin",
        )
    with listed:
        st.dataframe(shown_bins.spelled(table, schema), hide_index=True)
        st.caption(shown_bins.bins_basis(state.prepared().train))
        grids.download("Download the bins", lambda: table, "bins.csv")


def pairs() -> None:
    study, train = state.study(), state.prepared().train
    names = [best.name for best in inspection.ranking(study)]
    if len(names) < 2:
        st.markdown("Only one column is in use, so there are no pairs to draw.")
        return
    chosen = st.multiselect(
        "Columns, starting with the best few",
        names,
        names[:PAIRED],
        format_func=state.column_label(),
        max_selections=PAIRED + 1,
    )
    if len(chosen) < 2:
        st.markdown("Choose at least two columns.")
        return
    sample = inspection.scatter_sample(study)
    positions = [train.schema.names.index(name) for name in chosen]
    charts.show(draw.scatter_matrix(sample, positions, study.words), alt="Scatter matrix")
    st.caption(words.scatter_basis(sample, train))
