"""The selected node, with all that the sections of the page ask about it."""

from dataclasses import dataclass

import streamlit as st

from core.analysis.fitting import Fit
from core.analysis.splits.arithmetic import Division, Measure
from core.analysis.splits.node import NodeRows, own_measure
from core.analysis.splits.story import explain
from core.tree.model import TreeModel
from core.tree.split import Path
from pages.widgets import state, work


@dataclass(frozen=True, eq=False)
class Focus:
    fit: Fit
    model: TreeModel
    path: Path
    measure: Measure
    here: NodeRows
    division: Division
    """The node and the tree's own split of it."""
    sentence: str
    key: tuple[object, ...]
    """Changes with the node's rows, and with the measure."""

    @property
    def node(self) -> int:
        return self.model.tree.find(self.path)

    @staticmethod
    def get() -> "Focus":
        fit, model, study = state.fit(), state.model(), state.study()
        node = model.tree.find(state.selected())
        path, measure = model.tree.path(node), chosen_measure(fit)
        key = (study.fit_key, path, measure.name)

        def look() -> Focus:
            memo = study.memo
            here = memo.get(
                "explore.rows", key, lambda: NodeRows.at(fit, path).measured_by(measure)
            )
            sentence = explain(model.tree, node, here, measure, fit.search.growth)
            division = here.divide(model.tree.split(node))
            return Focus(fit, model, path, measure, here, division, sentence, key)

        asked = (study.model_key, path, measure)
        return work.compute("Ranking the columns", "explore.focus", asked, look)


def chosen_measure(fit: Fit) -> Measure:
    """The measure that the visitor picked for this tree, at first the one that it was grown by."""
    own = own_measure(fit)
    picked = st.session_state.get("explore.measures", {})
    return Measure(picked.get(own, own), picked.get("base", "2"))


def choose_measure(what: str, value: str) -> None:
    st.session_state.setdefault("explore.measures", {})[what] = value
