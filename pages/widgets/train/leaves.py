"""The table of leaves, tied to the drawing, and the rows that the selected leaf gets wrong."""

from typing import Any

import streamlit as st

from core.analysis.segments import ENOUGH_ROWS, LeafTable, Order, leaf_table
from core.present.conditions import rule
from core.present.evaluation_detail import leaf_frame
from core.present.scores import leaves_in_brief
from core.wording import count
from pages.widgets import grids, state, text
from pages.widgets.train.current import Current
from pages.widgets.tree_view import tree_view

MOST_LISTED = 100
ORDERS: dict[Order, str] = {
    "largest": "Largest",
    "flagged": "Flagged",
    "highest": "Highest",
    "lowest": "Lowest",
}
FLAGGING = (
    "Fails: the test rows would give the leaf another answer. Weaker: they fall clearly short of "
    f"the training rows. Too few rows: under {ENOUGH_ROWS} test rows reach it."
)


def leaves(now: Current) -> None:
    model, tested = now.model, "Test" in now.sides
    headline, total = st.container(), model.tree.n_leaves
    order: Order = "largest"
    with st.container():
        if total > MOST_LISTED:
            order = st.segmented_control(
                f"List {MOST_LISTED} of the {total:,} leaves",
                list(ORDERS),
                default=order,
                required=True,
                format_func=ORDERS.__getitem__,
                key="train.order",
            )
        test = now.tally("Test") if tested else None
        table = now.compute(
            "Listing the leaves",
            "leaves",
            lambda: leaf_table(model, test, MOST_LISTED, order),
            order,
        )
    with headline:
        text.say(leaves_in_brief(table, tested))
    shares = bool(model.schema.target.classes)
    _grid(table, shares, tested)
    with st.container(horizontal=True, vertical_alignment="center"):
        grids.download(
            "Download all leaves",
            lambda: leaf_frame(leaf_table(model, test, total), shares=shares, tested=tested),
            "leaves.csv",
        )
        if shares:
            text.caption(f"A rate is {table.measure}, in real rows.")
    drawing, wrong = st.columns([3, 2])
    with drawing:
        tree_view(model, key="train.leaf_tree", height=430)
    with wrong:
        _mistakes(now)


def _grid(table: LeafTable, shares: bool, tested: bool) -> None:
    paths, selected = [leaf.path for leaf in table.leaves], state.selected()
    rows = [paths.index(selected)] if selected in paths else []

    def choose(event: Any) -> None:
        chosen = [*event["selection"]["rows"], *(row for row, _ in event["selection"]["cells"])]
        state.select(paths[chosen[-1]] if chosen else ())

    tie = state.tied(
        "train.leaf", {"selection": {"rows": rows, "columns": [], "cells": []}}, choose
    )
    # The grid wraps text only in rows of more than 64 pixels.
    longest = max(len(leaf.rule) for leaf in table.leaves)
    row_height = 35 if longest <= 55 else 66 if longest <= 165 else 86
    columns = st.column_config
    frame = leaf_frame(table, shares=shares, tested=tested)
    rates = [name for name in frame.columns if name.endswith(" rate")]
    frame[rates] = 100 * frame[rates].astype(float)
    mean = columns.NumberColumn(format="%,.0f" if abs(table.leaves[0].rate) >= 1_000 else "%.4g")
    st.dataframe(
        frame,
        height=min(38 + row_height * len(paths), 470),
        row_height=row_height,
        hide_index=True,
        placeholder="–",
        column_config={
            "Rule": columns.TextColumn(width=390, help="Double-click a rule to read all of it."),
            "Lift": columns.NumberColumn(
                format="%.2f×", help="The leaf's training figure over that of all training rows."
            ),
            "Check": columns.TextColumn(help=FLAGGING),
            **dict.fromkeys(("Rows", "Test rows"), columns.NumberColumn(format="%,d")),
            **dict.fromkeys(rates, columns.NumberColumn(format="%.3g%%")),
            **dict.fromkeys(("Training mean", "Test mean"), mean),
        },
        selection_mode=["single-row", "single-cell"],
        key=tie["key"],
        on_select=tie["on_change"],
    )


def _mistakes(now: Current) -> None:
    model, side = now.model, now.sides[-1]
    leaf = model.tree.find(state.selected())
    if not model.tree.is_leaf[leaf]:
        st.info("Select a leaf, in the table or the drawing, to see the rows that it gets wrong.")
        return
    routed = now.routed(side)
    wrong = now.compute(
        "Finding the rows",
        "mistakes",
        lambda: routed.mistakes(now.step, leaf, model.outcomes[leaf]),
        leaf,
    )
    reached = count(int(now.tally(side).rows[leaf]), f"{side.lower()} row")
    text.say(f"For {rule(model.tree, leaf, model.schema, 4)}, the tree says {model.label(leaf)}.")
    if model.schema.target.classes:
        st.caption(f"It gets {len(wrong):,} of its {reached} wrong.")
    else:
        st.caption(f"It misses {len(wrong):,} of its {reached}. The furthest off come first.")
    if len(wrong):
        grids.show_rows(state.table(), wrong, first=[model.schema.target.name])
