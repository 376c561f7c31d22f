"""Would a slightly different table give the same tree?"""

import streamlit as st

from core.analysis import stability as resampling
from core.analysis.validation import typical_alphas
from core.present.scores import spell
from core.present.stability import threshold_figure, votes_table, wins_figure
from pages.widgets import charts, text
from pages.widgets.train.current import Current

ASKED = "train.resampled"


def stability(now: Current) -> None:
    if now.model.tree.n_leaves == 1:
        st.info("A single leaf has no split to check. Give the tree more leaves first.")
    elif st.session_state.get(ASKED) == now.key:
        _splits(now)
        _predictions(now)
    else:
        st.markdown(
            "**Would slightly different rows give the same tree?** Often not. Resampling draws "
            "the training rows again at random, many times, and counts how often each question "
            "is asked again."
        )
        st.button(
            "Refit on resamples",
            type="primary",
            on_click=st.session_state.update,
            args=({ASKED: now.key},),
        )


def _splits(now: Current) -> None:
    schema, train = now.model.schema, now.fit.train
    with st.container():
        found = now.compute(
            "Searching each split again on resamples",
            "votes",
            lambda: resampling.split_stability(now.model, train, now.settings),
        )
    root = found.nodes[0]
    firm = root.share >= resampling.FIRM
    text.alert(resampling.root_in_words(root, schema.names), "success" if firm else "warning")
    share = st.column_config.ProgressColumn(
        format="percent",
        step=0.01,
        min_value=0,
        max_value=1,
        help="Among the resampled rows that reach this node of your tree.",
    )
    event = st.dataframe(
        votes_table(found, schema),
        height=min(38 + 35 * len(found.nodes), 250),
        hide_index=True,
        column_config={"Its column wins": share},
        on_select="rerun",
        selection_mode="single-row-required",
    )
    splits = len(now.model.tree) - now.model.tree.n_leaves
    some = f" Of {splits:,} splits, the {len(found.nodes)} that matter most are listed."
    st.caption(
        f"From {found.resamples} resamples{_of_sample(found.rows, len(train))}. Tick a question to "
        f"see it below.{some * (splits > len(found.nodes))}"
    )
    votes = found.nodes[next(iter(event["selection"]["rows"]), 0)]
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(wins_figure(votes, schema), key="train.wins", alt="How often each column wins")
    if votes.thresholds:
        with right:
            drawn = threshold_figure(votes, schema.columns[votes.split.column])
            charts.show(drawn, key="train.thresholds", alt="Where the threshold falls")


def _predictions(now: Current) -> None:
    train, judge = now.fit.train, now.sides[-1].lower()
    probes = now.prepared.test if judge == "test" else train
    alpha = float(typical_alphas(now.fit.path)[now.step])
    st.subheader("How much predictions vary")
    with st.container():
        found = now.compute(
            "Refitting the tree and a random forest",
            "refits",
            lambda: resampling.prediction_stability(now.model, alpha, train, probes, now.settings),
        )
    pairs = (("Your tree", found.tree), ("A random forest", found.forest))
    for column, (name, varies) in zip(st.columns(2), pairs, strict=True):
        with column.container(border=True):
            if varies.disagreement is None:
                st.metric(name, f"± {spell('rmse', varies.spread)}")
                st.caption("is how far a row's prediction typically moves between refits.")
            else:
                st.metric(name, f"{varies.disagreement:.1%}")
                st.caption(
                    "of rows change class from one refit to another. A row's predicted share "
                    f"typically moves by ± {100 * varies.spread:.1f} points."
                )
    st.caption(
        f"Each was refitted on {resampling.REFITS} resamples{_of_sample(found.rows, len(train))}, "
        f"and tried on {'a random ' * (found.probes < len(probes))}{found.probes:,} {judge} rows. "
        f"The forest averages {resampling.FOREST_TREES} trees, so it cannot be read as one."
    )


def _of_sample(rows: int, total: int) -> str:
    return f" of a random {rows:,} training rows (all {total:,} would vary less)" * (rows < total)
