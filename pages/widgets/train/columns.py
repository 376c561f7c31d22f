"""Which columns the tree leans on."""

import streamlit as st

from core.analysis.importance import SHUFFLES, impurity_importance, permutation_importance
from core.present.bars import MOST_BARS
from core.present.evaluation_detail import importance_figure
from core.present.scores import LABELS, importance_in_words
from pages.widgets import charts, text
from pages.widgets.train.current import Current


def columns(now: Current) -> None:
    model, side = now.model, now.sides[-1].lower()
    by_impurity = impurity_importance(model)
    text.say(importance_in_words(by_impurity, len(model.schema.columns)))
    if not by_impurity:
        return
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**By impurity**")
        drawn = importance_figure(by_impurity)
        charts.show(drawn, key="train.impurity", alt="Columns by the impurity that they remove")
        st.caption("What each column's splits did for the training rows, luck included.")
    rows = now.prepared.test if side == "test" else now.prepared.train
    with right:
        st.markdown("**By permutation**")
        with st.container():
            shuffled = now.compute(
                "Shuffling each column",
                "shuffled",
                lambda: permutation_importance(model, rows, now.settings.preparation.seed),
            )
        if not shuffled.columns:
            st.info(f"The {side} rows all have the same target, so shuffling can show nothing.")
            return
        drawn = importance_figure(shuffled.columns, f"Fall in {LABELS[shuffled.figure]}", ".3~f")
        charts.show(drawn, key="train.shuffled", alt="Columns by the score lost when shuffled")
        sampled = "a random " * (shuffled.rows < len(rows))
        st.caption(
            f"What is lost when a column is shuffled among {sampled}{shuffled.rows:,} {side} rows: "
            f"the mean and standard deviation of {SHUFFLES} shuffles."
        )
    leading = f"The charts show the leading {MOST_BARS}. " * (len(by_impurity) > MOST_BARS)
    st.caption(
        f"{leading}Neither shows cause, and of two columns that say the same, one may get all the "
        "credit."
    )
