"""Choosing how sure a leaf must be before it raises an alarm."""

import math

import streamlit as st

from core.analysis.cutoff import TradeOff, cutoff_for_costs, implied_cost
from core.analysis.metrics import evaluate_tally
from core.present.cutoff import in_words
from core.present.evaluation_detail import cutoff_figure
from pages.widgets import charts, state, text
from pages.widgets.train.current import Current

EVEN = 0.5


def cutoff(now: Current) -> None:
    model, positive = now.model, now.model.schema.target.positive
    if positive is None:
        return
    with st.container():
        tallies = {side: now.tally(side) for side in reversed(now.sides)}
    for side, tally in tallies.items():
        words = in_words(evaluate_tally(model, tally, ranked=False))
        (text.say if side == now.sides[-1] else text.caption)(f"On {side.lower()} rows: {words}")

    line = EVEN if model.cutoff is None else model.cutoff
    choices = TradeOff.of(model, positive)
    settings, chart = st.columns([2, 3], gap="medium")
    with settings:
        name = text.literal(f"“{model.schema.target.classes[positive]}”")
        st.slider(
            f"Call a leaf {name} from a {'weighted ' * model.tree.is_weighted}share of",
            0.0,
            1.0,
            step=0.01,
            format="%.3g",
            help="A lower cut-off catches more, and raises more false alarms.",
            **state.tied("train.cutoff", line, _set),
        )
        _costs(now, positive, line)
        with st.container(horizontal=True, gap="xsmall"):
            st.button(
                "Best F1",
                help="The cut-off with the highest F1 on the training rows.",
                on_click=_set,
                args=(choices.best_f1(),),
            )
            st.button(
                "No cut-off",
                help="The class with the larger share wins.",
                disabled=model.cutoff is None,
                on_click=_set,
                args=(None,),
            )
    with chart:
        drawn = cutoff_figure(choices, line)
        charts.show(drawn, key="train.trade", alt="Recall and precision against the cut-off")
    st.caption(
        "The cut-off relabels the leaves on every page, and in predictions and exports. Costs and "
        "the suggestion use training rows only. Tuning it by the test figures would flatter them."
    )


def _set(line: float | None) -> None:
    state.change({"cutoff": line})


def _costs(now: Current, positive: int, line: float) -> None:
    """Only the costs' ratio is saved, as the cut-off, so the cost of a miss follows the slider."""
    tree, alarm = now.model.tree, st.session_state.get("train.alarm_cost", 1.0)
    ratio = implied_cost(tree, positive, line)
    miss = float(f"{ratio * alarm:.4g}") if 0 < ratio < math.inf else None

    def apply(miss: float | None, alarm: float) -> None:
        if not miss or not alarm:
            state.notify("Give both errors a cost above zero.")
            return
        st.session_state["train.alarm_cost"] = alarm
        _set(cutoff_for_costs(tree, positive, miss, alarm))

    left, right = st.columns(2)
    tooltip = "In any unit. The two costs set the cut-off that makes the errors cheapest."
    missed = state.following("train.miss", miss, lambda cost: apply(cost, alarm))
    alarmed = state.following("train.alarm", alarm, lambda cost: apply(miss, cost))
    left.number_input("Cost of a miss", 0.0, step=1.0, format="%g", help=tooltip, **missed)
    right.number_input("Cost of a false alarm", 0.0, step=1.0, format="%g", **alarmed)
