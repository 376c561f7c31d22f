"""How gaps and categories are treated, and how the test rows are drawn."""

import streamlit as st

from core.analysis.inspection.overview import missing_costs
from core.analysis.inspection.treatments import try_treatments
from core.present.scores import LABELS, spell
from core.wording import listing
from pages.widgets import state, text, work
from pages.widgets.options import CATEGORIES, CATEGORY_MEANINGS

MISSING = {"keep": "Keep them", "drop": "Drop their rows", "impute": "Impute them"}


def section() -> None:
    study, table, prepared = state.study(), state.table(), state.prepared()
    costs = work.compute(
        "Counting gaps",
        "missing costs",
        study.prepared_key,
        lambda: missing_costs(table, prepared.schema),
    )
    text.say(" ".join(note for note in prepared.notes if note not in prepared.warnings))
    gaps, categories, split = st.columns(3, gap="medium")
    gaps.radio(
        "Missing values",
        list(MISSING),
        format_func=MISSING.__getitem__,
        captions=[costs[way] for way in MISSING],
        **state.bound("preparation.missing"),
    )
    categories.radio(
        "Categories",
        list(CATEGORIES),
        format_func=CATEGORIES.__getitem__,
        captions=list(CATEGORY_MEANINGS.values()),
        **state.bound("growth.categories"),
    )
    with split:
        _test_rows(classify=bool(prepared.schema.target.classes))
    with st.container(gap=None):
        _scores()


def _scores() -> None:
    study, table, prepared = state.study(), state.table(), state.prepared()
    found = work.compute(
        "Trying each way",
        "treatments",
        study.fit_key,
        lambda: try_treatments(table, prepared, study.settings),
    )
    if found is None:
        return
    ways = [f"**{spell(found.figure, s)}** if you {way}" for way, s in found.scores.items()]
    st.markdown(
        f"{LABELS[found.figure]} is {listing(ways)}.",
        help="The best pruned tree of each, without edits by hand. All are scored on the same "
        "rows, also those with gaps. A small difference may be chance.",
    )
    st.caption(f"Cross-validated on {'a sample of ' * found.sampled}{found.rows:,} training rows.")


def _test_rows(*, classify: bool) -> None:
    st.slider(
        "Test share",
        min_value=0,
        max_value=90,
        format="%d%%",
        help="Rows held back to score the tree. Nothing is learned from them.",
        **state.bound("preparation.test_size", lambda s: round(100 * s), lambda p: p / 100),
    )
    st.number_input(
        "Seed",
        min_value=0,
        max_value=2**32 - 1,
        help="The same seed draws the same test rows as scikit-learn's train_test_split.",
        **state.bound("preparation.seed"),
    )
    if classify:
        st.checkbox(
            "Stratify by class",
            help="Give each class the same share of the training and the test rows.",
            **state.bound("preparation.stratify"),
        )
    st.checkbox(
        "Keep copied rows together",
        help="A copy in the test rows is an answer that the tree has already seen. "
        "Rows that repeat by chance in a coarse table are not copies.",
        **state.bound("preparation.group_copies"),
    )
