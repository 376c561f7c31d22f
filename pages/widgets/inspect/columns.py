"""Columns ranked by how well each separates the target, the best in pairs, and any one in full."""

import pandas as pd
import streamlit as st

from core.analysis.inspection.separation import scatter_sample
from core.present.bars import MOST_BARS, named_bars
from core.present.inspect_columns import distribution, figures_html
from core.present.inspect_scatter import scatter_matrix
from core.tree.objective import is_imbalanced
from core.wording import percent
from pages.widgets import charts, state, text
from pages.widgets.inspect import results

PAIRED = 4


def ranking() -> None:
    ranked, train = results.examination().ranking, state.prepared().train
    best, target = ranked[0], train.schema.target.name
    if best.share == 0:
        text.say(f"No single split on any column separates {target}.")
        return
    text.say(
        f"{best.name} separates {target} best on its own: “{best.question}” removes "
        f"{percent(best.share)} of the impurity."
    )
    top = ranked[:MOST_BARS]
    shares = [column.share for column in top]
    labels = [percent(share) for share in shares]
    title = "Impurity removed by the best split"
    charts.show(
        named_bars([column.name for column in top], shares, title, labels=labels),
        alt="Columns ranked by their best split",
    )
    weighted = train.n_classes and state.study().settings.growth.class_weight
    st.caption(
        f"On the {len(train):,} training rows{', weighted by class' if weighted else ''}. "
        "They are ranked as the tree ranks them, which may mark down a category of many levels. "
        "A column that is weak alone may still help deeper in the tree.",
        help="Impurity is how mixed the target is: Gini or entropy, or the variance of a number.",
    )
    with st.expander("Every column's best split"):
        rows = [(column.name, column.share, column.question) for column in ranked]
        st.dataframe(
            pd.DataFrame(rows, columns=["Column", "Removes", "Best split"]),
            hide_index=True,
            column_config={"Removes": st.column_config.NumberColumn(format="percent")},
        )


def pairs() -> None:
    train, names = state.prepared().train, [column.name for column in results.examination().ranking]
    if len(names) < 2:
        st.markdown("Only one column is in use, so there are no pairs to draw.")
        return
    chosen = st.multiselect(
        "Columns, starting with the best few", names, names[:PAIRED], max_selections=PAIRED + 1
    )
    if len(chosen) < 2:
        st.markdown("Choose at least two columns.")
        return
    sample = results.per_table("Sampling", "sample", lambda: scatter_sample(train))
    positions = [train.schema.names.index(name) for name in chosen]
    charts.show(scatter_matrix(sample, positions), alt="Scatter matrix")
    drawn = f"A sample of {len(sample):,} of the" if len(sample) < len(train) else "All"
    favoured = ", favouring rare classes" if len(sample) < len(train) and train.n_classes else ""
    st.caption(
        f"{drawn} {len(train):,} training rows{favoured}. "
        "Categories and codes are spread out a little; missing values are not drawn."
    )


def one_column() -> None:
    ranked = [column.name for column in results.examination().ranking]
    names = list(dict.fromkeys([*ranked, *(column.name for column in state.table().columns)]))
    outcome = results.outcome()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Column", names, width=320)
        within_class = bool(outcome.target.classes) and st.toggle(
            "Scale each class to 100%",
            is_imbalanced(outcome.class_rows),
            help="Makes a rare class as visible as a common one.",
        )
    profile = results.column_profile(name)
    picture, figures = st.columns([2, 1], gap="medium")
    with picture:
        figure = distribution(profile, outcome.target, within_class=within_class)
        charts.show(figure, key="inspect.distribution", alt="The column's distribution")
        if outliers := profile.distribution.outliers:
            st.caption(f"The outermost bars include the {outliers:,} that lie beyond the axis.")
    figures.html(figures_html(profile))
    listed = "Its values" if len(profile.values) == profile.unique else "Its commonest values"
    values = st.expander(listed, key="inspect.values", on_change="rerun")
    if values.open:
        counts = pd.DataFrame(profile.values.items(), columns=["Value", "Rows"])
        values.dataframe(counts, hide_index=True)
