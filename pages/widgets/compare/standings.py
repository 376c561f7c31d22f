"""The verdict and the table, drawn again as each model ends."""

import time
from collections.abc import Callable, Hashable
from typing import Literal, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.analysis.comparison.comparison import Comparison
from core.analysis.comparison.results import Results
from core.present.compare import contest_table, verdict_figure
from pages.widgets import charts, state, text, work

T = TypeVar("T")

QUICK_CELLS = 20_000
"""On a smaller table the models end so soon that standings in between would only flicker."""
TONES: dict[str, Literal["success", "warning", "info"]] = {
    "better": "success",
    "worse": "warning",
    "too close to call": "info",
}
PAIRED = (
    "The models are compared row by row on the same rows, so the luck of the draw cancels out. "
    "A line is a 95% interval: where it crosses zero, the rows cannot tell the two apart. "
    "Imbalanced classes are judged by ROC-AUC or balanced accuracy, as accuracy would flatter."
)
FIGURES = (
    "The figures are the Train page's. Hinge loss is what an SVM minimises: 0 for a row beyond "
    "the margin, 1 on the boundary, and more on the wrong side. The times include imputing and "
    "scaling, and leave out tuning."
)


def run_contest(
    verdict: DeltaGenerator, progress: DeltaGenerator, table: DeltaGenerator
) -> tuple[Comparison, Results]:
    """Fill the three places. Standings in between are drawn only before a wait."""
    undrawn: list[Results] = []
    places: list[DeltaGenerator] = []
    large, start = state.prepared().train.X.size > QUICK_CELLS, time.monotonic()

    def draw(results: Results, stage: str) -> None:
        if not places:
            # An empty place blanks the last standings, so it is made only where one is redrawn.
            places[:] = [p if stage == "final" else p.empty() for p in (verdict, table)]
        with places[0].container():
            _verdict(results, stage)
        with places[1].container():
            _table(results)

    def compute(label: str, slot: str, key: Hashable, function: Callable[[], T]) -> T:
        slow = large or slot.startswith("tuning") or time.monotonic() - start > 1
        if undrawn and slow and not slot.startswith("duel") and not work.ready(slot, key):
            draw(undrawn.pop(), slot)
        return work.compute(label, slot, key, function)

    with progress:
        comparison = Comparison(state.study(), compute)
        for results in comparison.progress():
            undrawn[:] = [results]
    draw(undrawn.pop(), "final")
    return comparison, results


def _verdict(results: Results, stage: str) -> None:
    duel = results.headline
    if results.pending:
        text.alert(f"So far: {duel.sentence}")
    else:
        text.alert(duel.sentence, TONES[duel.outcome])
    for failure in results.failures:
        text.alert(f"{failure.name} is left out. {failure.reason}", "error")
    charts.show(
        verdict_figure(results.duels, results.pending),
        key=f"compare:verdict:{stage}",
        alt=" ".join(duel.sentence for duel in results.duels),
    )
    basis = f"All models are judged on the same {results.arena.basis}."
    if not len(results.arena.test):
        basis += " There are no test rows, so each is predicted by a model that did not see it."
        if any(entry.tuned for entry in results.entries):
            basis += " That slightly flatters a model that was tuned on the same folds."
    st.caption(basis, help=PAIRED)


def _table(results: Results) -> None:
    st.subheader("Scores and costs", help=FIGURES, anchor=False)
    st.dataframe(
        contest_table(results),
        hide_index=True,
        height="content",
        row_height=30,
        column_config={"Figure": st.column_config.TextColumn("", pinned=True)},
    )
    notes = [
        f"**{entry.name}.** {text.literal(' '.join(entry.notes))}"
        for entry in results.entries
        if entry.notes
    ]
    if notes:
        st.caption("  \n".join(notes))
