"""Which rows are used and which of them test, and how missing values are treated."""

import streamlit as st

from core.prepare.notes import actual_test_share, weight_kind_in_words
from core.present.inspection.sentences import missing_costs, treatments_tried
from core.settings.catalog import SETTINGS
from core.study import inspection
from core.study.relevance import has_effect
from pages.widgets import state, text
from pages.widgets.data.columns import expression_help
from pages.widgets.setting import described, setting_widget
from pages.widgets.uploads import uploader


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
    with chosen:
        _missing_values()


def _filter() -> None:
    where = state.study().settings.preparation.where
    key = state.table_key(f"rows.where.{hash(where)}")  # One that is refused stays, to be mended.

    def apply() -> None:
        state.change({"preparation.where": st.session_state[key].strip()}, "Filter the rows")

    with st.form("rows.filter", border=False):
        st.text_input(
            SETTINGS["preparation.where"].label,
            where,
            key=key,
            placeholder="age >= 18 AND region <> 'North'",
            help=expression_help(),
        )
        st.form_submit_button("Apply the filter", on_click=apply)
    text.caption(
        f"Filter: {where}. New rows outside it get no prediction."
        if where
        else "There is no filter."
    )


def _test_rows() -> None:
    test_size = SETTINGS["preparation.test_size"]
    if has_effect(test_size, state.study()):
        st.slider(
            **described(test_size.name),
            min_value=0,
            max_value=round(100 * test_size.bounds["le"]),
            format="%d%%",
            **state.bind_setting(test_size.name, lambda s: round(100 * s), lambda p: p / 100),
        )
        prepared, wanted = state.prepared(), state.study().settings.preparation.test_size
        sizes = len(prepared.train), len(prepared.test), prepared.separated
        if actual := actual_test_share(*sizes, wanted):
            text.caption(actual)
    setting_widget("preparation.seed")
    setting_widget("preparation.stratify")
    setting_widget("preparation.auto_group")
    setting_widget("preparation.group_copies")
    preparation, prepared = state.study().settings.preparation, state.prepared()
    if preparation.weight:
        setting_widget("preparation.weight_kind", placeholder="Guessed")
        text.caption(weight_kind_in_words(prepared.grouping, prepared.train, preparation))


def _test_file() -> None:
    source = state.study().source
    if source.test:
        text.say(f"The test rows are those of {source.test.name}.")
        st.button(
            "Remove the test file",
            on_click=lambda: state.workspace_for_request().set_test_file(None),
        )
        return
    uploader(
        "Or test on a second file",
        "data.test",
        lambda test: state.workspace_for_request().set_test_file(test),
        help="A file with the same columns. The tree then learns from all of the first file, and "
        "every page scores it on this one.",
    )
    st.caption(
        "To test on the latest rows, or on those that a column marks, give that column the role "
        "time or partition on the Columns tab."
    )


def _missing_values() -> None:
    study = state.study()
    missing = inspection.missing_values(study)
    costs = missing_costs(missing, study.prepared().dropped)
    ways = SETTINGS["preparation.missing"].labels()
    setting_widget("preparation.missing", st.radio, captions=[costs[way] for way in ways])
    # Trying them grows a tree for each, which the other controls here should not wait for.
    is_wanted = missing.cells and (
        inspection.treatments.ready(study) or st.button("Compare the three by cross-validation")
    )
    if is_wanted and (tried := inspection.treatments(study)):
        st.markdown(
            text.literal(treatments_tried(tried)),
            help="The best pruned tree of each, without edits by hand. All are scored on the "
            "same rows, also those with missing values. A small difference may be chance.",
        )
    elif is_wanted:
        st.caption("On this table, they cannot be compared.")
