"""Which columns the tree leans on, and whether a slightly different table would give the same."""

import streamlit as st

from core.analysis.importance import SHUFFLES, impurity_importance
from core.analysis.stability import FOREST_TREES, REFITS
from core.objective import METRICS
from core.present import stability as shown
from core.present.bars import MOST_BARS
from core.present.score_charts import importance_figure
from core.present.scores import importance_in_words
from core.study import scores
from core.study.study import Study
from pages.widgets import charts, state, text


def section(study: Study) -> None:
    _importance(study)
    st.subheader("Would slightly different rows give the same tree?", anchor=False)
    _stability(study)


def _importance(study: Study) -> None:
    model, side = study.model(), study.sides[-1]
    by_impurity = impurity_importance(model)
    text.say(importance_in_words(by_impurity, len(model.schema.columns)))
    if not by_impurity:
        return
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Importance by impurity**")
        drawn = importance_figure(by_impurity)
        charts.show(drawn, key="train.impurity", alt="Columns by the impurity that they remove")
        st.caption("How much each column's splits lowered impurity in training.")
    with right:
        st.markdown("**Importance by permutation**")
        with st.container():
            shuffled = scores.permutation_importance(study)
        if not shuffled.columns:
            st.info(f"The {side} rows all have the same target, so shuffling can show nothing.")
            return
        drawn = importance_figure(
            shuffled.columns, f"{METRICS[shuffled.figure].label} worsens by", ",.3~f"
        )
        charts.show(drawn, key="train.shuffled", alt="Columns by the score lost when shuffled")
        sampled = "a random " if shuffled.rows < len(study.rows(side)) else ""
        st.caption(
            f"What is lost when a column is shuffled among {sampled}{shuffled.rows:,} {side} rows: "
            f"the mean and standard deviation of {SHUFFLES} shuffles."
        )
    leading = f"The charts show the leading {MOST_BARS}. " if len(by_impurity) > MOST_BARS else ""
    st.caption(
        f"{leading}Neither shows cause, and of two columns that say the same, one may get all the "
        "credit."
    )


def _stability(study: Study) -> None:
    if study.model().tree.n_leaves == 1:
        st.info("A single leaf has no split to check. Give the tree more leaves first.")
    elif state.view().get("resampled") == study.settings or scores.refits.ready(study):
        _splits(study)
        _predictions(study)
    else:
        st.markdown(
            "Resampling (the bootstrap) draws the training rows again at random, many times, and "
            "counts how often each question is asked again."
        )
        asked = {"resampled": study.settings}
        st.button("Refit on resamples", type="primary", on_click=state.view().update, args=(asked,))


def _splits(study: Study) -> None:
    model = study.model()
    with st.container():
        found = scores.split_votes(study)
    root = found.nodes[0]
    text.alert(shown.root_in_words(root, model.schema), "success" if root.is_firm else "warning")
    share = st.column_config.ProgressColumn(
        format="percent",
        step=0.01,
        min_value=0,
        max_value=1,
        help="Among the resampled rows that reach this node of your tree.",
    )
    event = st.dataframe(
        shown.votes_table(found, model),
        height=min(38 + 35 * len(found.nodes), 250),
        hide_index=True,
        column_config={"Its column wins": share},
        on_select="rerun",
        selection_mode="single-row-required",
    )
    splits = len(model.tree) - model.tree.n_leaves
    some = ""
    if splits > len(found.nodes):
        some = f" Of {splits:,} splits, the {len(found.nodes)} that matter most are listed."
    st.caption(
        f"From {found.resamples} resamples{_of_sample(found.rows, study)}. Tick a question to "
        f"see it below.{some}"
    )
    votes = found.nodes[next(iter(event["selection"]["rows"]), 0)]
    left, right = st.columns(2, gap="medium")
    with left:
        drawn = shown.wins_figure(votes, model.schema)
        charts.show(drawn, key="train.wins", alt="How often each column wins")
    if votes.thresholds:
        with right:
            drawn = shown.threshold_figure(votes, model.schema.columns[votes.split.column])
            charts.show(drawn, key="train.thresholds", alt="Where the threshold falls")


def _predictions(study: Study) -> None:
    side = study.sides[-1]
    st.subheader("How much predictions vary")
    with st.container():
        found = scores.refits(study)
    pairs = (("Your tree", found.tree), ("A random forest", found.forest))
    for column, (name, varies) in zip(st.columns(2), pairs, strict=True):
        figure, words = shown.variation_in_words(varies)
        with column.container(border=True):
            st.metric(name, figure)
            st.caption(words)
    sampled = "a random " if found.probes < len(study.rows(side)) else ""
    st.caption(
        f"Each was refitted on {REFITS} resamples{_of_sample(found.rows, study)}, and tried on "
        f"{sampled}{found.probes:,} {side} rows. The forest averages {FOREST_TREES} trees, so it "
        "cannot be read as one."
    )


def _of_sample(rows: int, study: Study) -> str:
    total = len(study.rows("training"))
    if rows >= total:
        return ""
    return f" of a random {rows:,} training rows (all {total:,} would vary less)"
