"""The one decision rule, as a cut-off, as the costs of errors, and as money."""

from functools import partial
from typing import Any

import streamlit as st

from core.analysis.cutoff import TradeOff
from core.present.cutoff import cutoff_figure, decision_in_words
from core.present.scores import catches_in_words
from core.study import scores, segments
from core.study.study import Study
from core.wording import percent
from pages.widgets import charts, sliders, state, text

EVEN = 0.5
AMOUNT: dict[str, Any] = {"value": None, "step": 1.0, "format": "%.12g"}
"""A box has no limits of its own, or a refused number would stay in it."""


def cutoff(study: Study) -> None:
    model = study.model()
    positive = model.schema.target.positive
    assert positive is not None
    with st.container():
        for side in reversed(study.sides):
            catches = catches_in_words(scores.scores(study, side))
            words = f"**{side.title()} rows.** {text.literal(catches)}"
            if side == study.sides[-1]:
                st.markdown(words)
            else:
                st.caption(words)
    choices, by_column = TradeOff.of(model.tree, positive), model.worth is not None
    line = EVEN if model.cutoff is None else model.cutoff
    with st.container():
        if by_column:
            text.alert(f"{decision_in_words(model)} Anything that you set here replaces that.")
    name = text.literal(f"“{model.schema.target.classes[positive]}”")
    share = "weighted share" if model.tree.is_class_weighted else "share"
    sliders.slider(
        f"Call a leaf {name} from a {share} of",
        {stop: percent(stop) for stop in sorted({*(n / 100 for n in range(101)), line})},
        line,
        lambda to: state.change({"cutoff": to}),
        key="train.cutoff",
        help="A lower cut-off catches more, and raises more false alarms.",
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        costs = None if by_column else segments.costs_in_force(study)
        for error, label in (("miss", "Cost of a miss"), ("false_alarm", "Cost of a false alarm")):
            st.number_input(
                label,
                help="In any unit. The two costs set the cut-off that makes the errors cheapest.",
                width=175,
                **AMOUNT,
                **state.bind_value(
                    f"train.{error}", costs and getattr(costs, error), partial(_cost, error)
                ),
            )
        st.button(
            "Best F1",
            help="The cut-off with the highest F1 on the training rows.",
            on_click=state.change,
            args=({"cutoff": choices.best_f1()}, "Set the cut-off"),
        )
        st.button(
            "No cut-off",
            help="The class with the larger share wins.",
            disabled=not model.has_rule,
            on_click=state.change,
            args=({"cutoff": None}, "Remove the cut-off"),
        )
    drawn = cutoff_figure(choices, None if by_column else line)
    charts.show(drawn, key="train.trade", alt="Recall and precision against the cut-off")
    st.caption(
        "The cut-off relabels the leaves on every page, and in predictions and exports. The money "
        "on Segments is the same setting. Tuning it by the test figures would flatter them."
    )


def _cost(error: str, cost: float | None) -> None:
    state.change(lambda study: segments.with_error_cost(study, error, cost), "Change a cost")
