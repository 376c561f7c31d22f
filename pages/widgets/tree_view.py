"""The tree drawing as a Streamlit component. Every page shares its selection."""

import streamlit as st

from core.analysis.tally import Tally
from core.present import drawing
from core.present.drawing.cards import Cards, path_of
from core.present.drawing.scene import Shows, scene
from core.study.drawing import interval_segments, split_distribution
from core.tree.model import TreeModel
from core.tree.tree import Tree
from core.types import Bools
from pages.widgets import state

_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  if (!parentElement.treeView) {
    // What the nodes show outlasts a visit to another page, and a reload.
    const view = (parentElement.treeView = new TreeView(parentElement));
    const key = `treelens.shows.${data.shows}`;
    view.shows = sessionStorage.getItem(key);
    view.showsMenu.addEventListener("change", (event) => {
      sessionStorage.setItem(key, event.target.value);
    });
  }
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
    height: int | None = None,
    shows: Shows = "rate",
    lit: int | None = None,
    cut: Bools | None = None,
    test: Tally | None = None,
    finished: Tree | None = None,
) -> None:
    """Draw a tree, with `state.selected()` selected, opened and in sight.

    With no `height` it reaches the foot of the window. `lit` is a node whose path from the root
    is lit up. The arguments after that are those of `Cards`.
    """

    def receive() -> None:
        if message := st.session_state[key].get("message"):
            state.view()[key] = {"opened": message["opened"], "sought": message["sought"]}
            if message["selected"]:
                state.select(path_of(message["selected"]))

    cards = Cards(
        model, cut, test=test, finished=finished, segments=interval_segments(state.document())
    )
    selected = state.selected()
    along = {selected: split_distribution(state.study(), selected)} if state.has_table() else {}
    wanted = state.view().get(key, {})
    data = scene(
        cards, height=height, shows=shows, selected=selected, lit=lit, distributions=along, **wanted
    )
    _component(key=key, data=data, on_message_change=receive)
