"""The sentences that open the Data page."""

import streamlit as st

from core.data.examples import EXAMPLES
from core.data.schema import Target
from core.present.conditions import question
from core.tree.model import TreeModel
from core.wording import count, listing
from pages.widgets import state, text


def introduce() -> None:
    source = state.study().source
    if source is None:
        text.say(
            f"This saved tree predicts {_aim(state.model().schema.target)}. Its project holds no "
            "rows: upload the table that it was made from to restore every page."
        )
        return
    schema = state.prepared().schema
    st.markdown(
        f"**{text.literal(source.name)}** has {count(len(state.table().frame), 'row')}. "
        f"The tree predicts **{text.literal(schema.target.name)}** "
        f"({text.literal(_classes(schema.target))}) from {count(len(schema.columns), 'column')}."
    )
    if example := EXAMPLES.get(source.example or ""):
        text.caption(f"{example.teaches} Source: {example.credit}")


def tree_sentence(model: TreeModel) -> str:
    leaves = model.tree.n_leaves
    if leaves == 1:
        return f"The tree is a single leaf: it answers {model.label(0)} for every row."
    first = question(model.tree.splits.at(0), model.schema)
    return (
        f"The tree has {leaves:,} leaves, and first asks “{first}”. Click a node to see its rule."
    )


def _aim(target: Target) -> str:
    return f"{target.name} ({_classes(target)})"


def _classes(target: Target) -> str:
    if not target.classes:
        return "a number"
    if len(target.classes) > 4:
        return f"{len(target.classes)} classes"
    return listing([f"“{label}”" for label in target.classes], joiner="or")
