"""Which rows are used and which of them test, and how gaps and categories are treated."""

import streamlit as st

from core.present.inspection.sentences import missing_costs, treatments_tried
from core.study import inspection
from pages.widgets import state, text
from pages.widgets.data.columns import expression_help
from pages.widgets.options import CATEGORIES, CATEGORY_MEANINGS
from pages.widgets.uploads import uploader

MISSING = {"keep": "Keep them", "drop": "Drop their rows", "impute": "Impute them"}


def section() -> None:
    prepared = state.prepared()
    text.say(" ".join(note for note in prepared.notes if note not in prepared.warnings))
    chosen, split, second = st.columns(3, gap="medium")
    with chosen:
        _filter()
    with split:
        _test_rows()
    with second:
        _test_file()


def _filter() -> None:
    where = state.study().settings.preparation.where
    key = state.own_key(f"rows.where.{hash(where)}")  # One that is refused stays, to be mended.

    def apply() -> None:
        state.change({"preparation.where": st.session_state[key].strip()}, "Filter the rows")

    with st.form("rows.filter", border=False):
        st.text_input(
            "Use only the rows where",
            where,
            key=key,
            placeholder="age >= 18 AND region <> 'North'",
            help=expression_help(),
        )
        st.form_submit_button("Apply the filter", on_click=apply)
    text.caption(
        f"In force: {where}. New rows outside it get no prediction."
        if where
        else "No filter is in force."
    )


def _test_rows() -> None:
    prepared, preparation = state.prepared(), state.study().settings.preparation
    if not prepared.has_own_test_rows:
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
        help="Decides every random draw. The same seed draws the same test rows as "
        "scikit-learn's train_test_split.",
        **state.bound("preparation.seed"),
    )
    if prepared.schema.target.classes and not (prepared.has_own_test_rows or preparation.time):
        st.checkbox(
            "Stratify by class",
            help="Give each class the same share of the training and the test rows.",
            **state.bound("preparation.stratify"),
        )
    st.checkbox(
        "Look for groups",
        help="Where an identifier repeats, keep its rows on one side. Otherwise a tree can score "
        "well by recognising a customer.",
        **state.bound("preparation.auto_group"),
    )
    st.checkbox(
        "Keep copied rows together",
        help="A copy in the test rows is an answer that the tree has already seen. "
        "Rows that repeat by chance in a coarse table are not copies.",
        **state.bound("preparation.group_copies"),
    )


def _test_file() -> None:
    source = state.study().source
    if source.test:
        text.say(f"The test rows are those of {source.test.name}.")
        st.button("Remove the test file", on_click=lambda: state.changing().test_on(None))
        return
    uploader(
        "Or test on a second file",
        "data.test",
        lambda test: state.changing().test_on(test),
        help="A file with the same columns. The tree then learns from all of the first file, and "
        "every page scores it on this one.",
    )
    st.caption(
        "To test on the latest rows, or on those that a column marks, give that column the role "
        "time or partition on the Columns tab."
    )


def preparing() -> None:
    study = state.study()
    costs = missing_costs(inspection.gaps(study), study.prepared().dropped)
    gaps, categories = st.columns(2, gap="medium")
    categories.radio(
        "Categories",
        list(CATEGORIES),
        format_func=CATEGORIES.__getitem__,
        captions=list(CATEGORY_MEANINGS.values()),
        help="How a split may divide a column's labels.",
        **state.bound("growth.categories"),
    )
    with gaps:
        st.radio(
            "Missing values",
            list(MISSING),
            format_func=MISSING.__getitem__,
            captions=[costs[way] for way in MISSING],
            help="What to do with a row that has a gap in a predictor.",
            **state.bound("preparation.missing"),
        )
        if tried := inspection.treatments(study):
            st.markdown(
                text.literal(treatments_tried(tried)),
                help="The best pruned tree of each, without edits by hand. All are scored on the "
                "same rows, also those with gaps. A small difference may be chance.",
            )
