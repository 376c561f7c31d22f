"""The tree drawing as a Streamlit component. Every page shares its selection."""

import streamlit as st

from core.present import drawing
from core.present.drawing.cards import Cards, path_of
from core.present.drawing.scene import height_for, scene
from core.tree.model import TreeModel
from core.types import Bools
from pages.widgets import state

_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  parentElement.treeView ??= new TreeView(parentElement);
  parentElement.treeView.notify = (message) => setTriggerValue("message", message);
  parentElement.treeView.show(data);
}
"""
_component = st.components.v2.component(
    "tree_view", css=drawing.stylesheet(), js=drawing.script() + _MOUNT
)


def tree_view(
    model: TreeModel,
    *,
    key: str,
    height: int = 560,
    cut: Bools | None = None,
    lit: int | None = None,
) -> None:
    """Draw a tree, with `state.selected()` selected, opened and in sight.

    `cut` marks the nodes at which the tree is pruned: they are drawn as leaves, over their cut
    branches in grey. `lit` is a node whose path from the root is lit up; the view then grows
    taller where it must, to hold a whole path.
    """
    opened_key = f"{key}.opened"

    def receive() -> None:
        if message := st.session_state[key].get("message"):
            st.session_state[opened_key] = message["opened"]
            if message["selected"]:
                state.select(path_of(message["selected"]))

    cards = Cards(model, cut)
    if cut is None:  # Then the model tells all, and cards that were worded before can be kept.
        cards = state.study().memo.get("cards", model, lambda: cards)
    data = scene(
        cards,
        height=height if lit is None else max(height, height_for(model.tree)),
        selected=state.selected(),
        lit=lit,
        opened=st.session_state.get(opened_key),
    )
    _component(key=key, data=data, on_message_change=receive)
