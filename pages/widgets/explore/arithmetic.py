"""Showing the arithmetic of a split, and the calculator."""

import streamlit as st

from core.analysis.splits.arithmetic import Division, Measure
from core.analysis.splits.calculator import calculate
from core.analysis.splits.node import own_measure
from core.errors import UserError
from core.present.explore.sums import working_html
from pages.widgets import state, text
from pages.widgets.explore.focus import Focus, choose_measure
from pages.widgets.options import CRITERIA

BASES = {"2": "log₂", "e": "ln", "10": "log₁₀"}
MEASURE_HELP = (
    "Entropy and Gini impurity are zero where all rows share a class, and largest for an even "
    "mix. A split's gain is how much it lowers them. Gain ratio divides the gain in entropy by "
    "the entropy of the branch sizes, so that many small branches count for less."
)


def working(division: Division, measure: Measure) -> None:
    st.html(working_html(division, measure))
    if division.is_weighted:
        st.caption("The counts are real rows. The shares in the formulas are weighted by class.")


def measure_controls(focus: Focus) -> None:
    own, measure = own_measure(focus.fit), focus.measure
    if own == "variance":
        st.caption(
            "A regression tree's impurity is the variance of the target.",
            help="The mean squared distance from the mean. The gain is how much a split lowers it.",
        )
        return
    with st.container(horizontal=True, gap="small"):
        st.segmented_control(
            "Measure",
            CRITERIA,
            format_func=CRITERIA.__getitem__,
            required=True,
            size="small",
            help=MEASURE_HELP,
            **state.tied("explore.measure", measure.name, lambda name: choose_measure(own, name)),
        )
        if measure.is_entropy:
            _base_control("explore.base", measure)
    if measure.name != own:
        st.button(
            f"Grow the tree by {CRITERIA[measure.name].replace('Ga', 'ga').replace('En', 'en')}",
            on_click=state.change,
            args=({"growth.criterion": measure.name},),
            type="tertiary",
            icon=":material/refresh:",
        )


def _base_control(key: str, measure: Measure) -> None:
    st.segmented_control(
        "Base",
        BASES,
        format_func=BASES.__getitem__,
        required=True,
        size="small",
        help="The logarithm's base changes only the unit, never the winner.",
        **state.tied(key, measure.base, lambda base: choose_measure("base", base)),
    )


def calculator(focus: Focus) -> None:
    measure = focus.measure._replace(name="entropy")
    labels = st.text_input(
        "Labels",
        "NNYYYNYN",
        max_chars=2_000,
        key="explore.labels",
        persist_state="session",
        help="One character each, as in 1123, or words parted by commas or spaces.",
    )
    division = st.text_input(
        "Division into groups (optional)",
        placeholder="NNN | YYYYN",
        max_chars=2_000,
        key="explore.groups",
        persist_state="session",
        help="The same labels parted by bars, or a group's letter for each label in turn.",
    )
    _base_control("explore.calculator.base", measure)
    try:
        working(calculate(labels, division), measure)
    except UserError as error:
        text.alert(str(error), "warning")
