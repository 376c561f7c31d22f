"""Segments' Act tab: the one decision rule, as money or as a cut-off, and what it earns."""

from typing import Any

import streamlit as st

from core.analysis.cutoff import TradeOff
from core.analysis.segments import Segments, value_columns
from core.present import segments as shown
from core.present.cutoff import cutoff_figure, decision_in_words
from core.present.scores import catches_in_words
from core.study import inspection, scores, segments
from core.study.document import Document
from core.study.segments import Money
from core.study.study import Study
from core.tree.model import TreeModel
from core.wording import percent
from pages.widgets import action_list, charts, sliders, state, text
from pages.widgets.inspect import findings

EVEN = 0.5
MONEY = ("segments.hit", "segments.action", "segments.column", "segments.success")
AMOUNT: dict[str, Any] = {"value": None, "step": 1.0, "format": "%.12g"}
"""A box has no limits of its own, or a refused number would stay in it."""


def section(document: Document, found: Segments) -> None:
    model = found.model
    if not model.objective.has_one_scale:
        st.info(f"Profits {shown.TWO_CLASSES}")
        return
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            money_boxes(document)
        if model.objective.has_cutoff:
            _cutoff(model)
        elif model.costs:
            st.button("Reset", on_click=state.change_document, args=({"costs": None}, "Reset"))
        if not model.costs:
            _what_is_missing(document)
        if rule := decision_in_words(model):
            text.caption(f"{rule} Every page, prediction and export follows it.")
    with st.container():
        _offer_experiment()
        action_list.section()
    with st.container():
        _profit(document, found)
    if model.objective.has_cutoff:
        _trade_off(model)


@state.with_table
def _offer_experiment(study: Study) -> None:
    for finding in inspection.findings(study).questions:
        if finding.kind == "experiment":
            findings.cards([finding])


def _cutoff(model: TreeModel) -> None:
    target, line = model.schema.target, EVEN if model.cutoff is None else model.cutoff
    assert target.positive is not None
    share = "weighted share" if model.tree.is_class_weighted else "share"
    best = TradeOff.of(model.tree, target.positive).best_f1()
    slider, buttons = st.columns([3, 1], vertical_alignment="center")
    with slider:
        sliders.slider(
            text.literal(f"Cut-off: act where the {share} of {model.words.members()} is at least"),
            {stop: percent(stop) for stop in sorted({*(n / 100 for n in range(101)), line})},
            line,
            lambda to: state.change_document({"cutoff": to}),
            key="segments.cutoff",
            help="The amounts above set the cut-off that earns most. Moving it by hand clears "
            "them. If a miss costs as much as 9 false alarms, the best cut-off is 10%.",
        )
    with buttons, st.container(horizontal=True, gap="xsmall"):
        st.button(
            "Best F1",
            help="The cut-off with the highest F1 on the training rows.",
            on_click=state.change_document,
            args=(
                {"cutoff": best},
                "Set the cut-off",
            ),
        )
        st.button(
            "Reset",
            help="Clears the amounts and the cut-off, so that the larger share wins.",
            disabled=not model.has_rule,
            on_click=state.change_document,
            args=({"cutoff": None}, "Reset the cut-off"),
        )


def _trade_off(model: TreeModel) -> None:
    positive = model.schema.target.positive
    assert positive is not None
    st.subheader("What each cut-off catches", anchor=False)
    with st.container():
        _catches()
    line = None if model.worth is not None else EVEN if model.cutoff is None else model.cutoff
    drawn = cutoff_figure(TradeOff.of(model.tree, positive), line)
    charts.show(drawn, key="segments.trade", alt="Recall and precision against the cut-off")
    st.caption("Tuning the cut-off by the test figures would flatter them.")


@state.with_table
def _catches(study: Study) -> None:
    for side in reversed(study.sides):
        catches = catches_in_words(scores.scores(study, side), study.words)
        st.markdown(f"**{side.title()} rows.** {text.literal(catches)}")


def _what_is_missing(document: Document) -> None:
    if lost := document.settings.costs and document.settings.costs.column:
        text.alert(f"{lost} is no longer a number column of the table. Choose another.", "warning")
    else:
        st.caption("Fill in the value and the cost, and each segment reads Act or Leave.")


def _profit(document: Document, found: Segments) -> None:
    if profit := found.profit(shown.judging_side(found)):
        st.subheader("What acting would have earned on past rows", anchor=False)
        text.say(f"{shown.profit_in_words(found)} {shown.harm_in_words(found)}".strip())
        drawn = shown.profit_figure(found, profit)
        charts.show(drawn, key="segments.profit", alt="Profit by segment")
        st.html(segments.listed(document, "profit")[1])


def money_boxes(document: Document) -> None:
    """Until the boxes make a rule together, what is typed in them waits."""
    target, objective = document.model().schema.target, document.model().objective
    money = Money.of(document.model()) or state.view().get("money", Money())
    column, words = money.column, document.model().words
    each = objective.weight_unit if objective.has_exposure else words.one

    def enter(_: object) -> None:
        hit, action, chosen, in_percent = map(state.bound_value, MONEY)
        success = None if in_percent is None else in_percent / 100
        chosen = None if target.positive is None else chosen
        entered = Money(hit, action, chosen, success).after(money)
        if None in (entered.hit, entered.action):
            state.view()["money"] = entered
        state.change_document(lambda now: segments.with_money(now, entered), "Set the money")

    if target.positive is not None:
        offered = (
            value_columns(state.table(), target) if state.has_table() else filter(None, [column])
        )
        st.selectbox(
            "A success is worth",
            [None, *offered],
            format_func=lambda name: "A fixed amount" if name is None else f"A multiple of {name}",
            placeholder="A fixed amount",
            help=text.literal(
                f"A success is acting on one of the {words.members()}, where acting works."
            ),
            **state.bind_value(MONEY[2], column, enter),
        )
    st.number_input(
        "Times that column" if column else f"Value of {objective.hit_name}",
        help="What you gain if acting succeeds, before the cost of acting.",
        **AMOUNT,
        **state.bind_value(MONEY[0], money.hit, enter),
    )
    st.number_input(
        "Cost of acting, per unit of exposure" if objective.has_exposure else "Cost of acting",
        help=text.literal(f"For each {each} that you act on, whatever comes of it."),
        **AMOUNT,
        **state.bind_value(MONEY[1], money.action, enter),
    )
    if objective.is_causal:  # The effect already is how often acting succeeds.
        return
    # At 100% the box stays empty: filling it would replace it while it is being typed in.
    shown_rate = round(100 * money.success, 10) if money.success and money.success < 1 else None
    st.number_input(
        "Success rate, in %",
        help="The share of contacts that succeed. If an offer keeps one in four of the customers "
        "who would have left, give 25.",
        placeholder="100",
        **AMOUNT,
        **state.bind_value(MONEY[3], shown_rate, enter),
    )
