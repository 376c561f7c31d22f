"""The tabs that look closer at the models' answers: curves, folds, errors and training size."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.analysis.comparison.comparison import Comparison
from core.analysis.comparison.entry import Entry, Failure
from core.analysis.comparison.results import Results
from core.present.compare import folds_figure, learning_figures
from core.present.score_charts import confusion_figure, precision_recall_figure, roc_figure
from pages.widgets import charts, grids, state, text

T = TypeVar("T")


def curves(comparison: Comparison, results: Results) -> None:
    scores = {entry.name: entry.scores for entry in (results.tree, *results.rivals)}
    if results.tree.scores.roc is None:
        st.info("These rows hold only one class, so there are no curves to draw.")
        return
    averaged = " Each is the average over the classes." if results.arena.train.n_classes > 2 else ""
    st.caption(f"How well each model ranks the rows, whatever the cut-off.{averaged}")
    left, right = st.columns(2)
    with left:
        st.markdown("**ROC**", help="Higher and further left is better. The area is in brackets.")
        charts.show(roc_figure(scores), key="compare:roc")
    with right:
        st.markdown("**Precision and recall**", help="The one to trust where a class is rare.")
        charts.show(precision_recall_figure(scores), key="compare:precision")


def confusion(comparison: Comparison, results: Results) -> None:
    st.caption("Each cell counts rows, and gives their share of the actual class.")
    entries = (results.tree, *results.rivals)
    for place, entry in in_pairs(entries):
        with place:
            figure = confusion_figure(entry.name, entry.scores)
            charts.show(figure, key=f"compare:confusion:{entry.kind}")


def folds(comparison: Comparison, results: Results) -> None:
    st.caption(
        "Each model is refitted on the tree's own folds of the training rows. A dot is a fold, a "
        "faint line follows one fold across the models, and a bar is the mean. A tuned model "
        "was chosen on these folds, which flatters it slightly."
    )
    if scores := each(comparison.fold_scores, results.entries):
        charts.show(folds_figure(scores, results.arena.measure), key="compare:folds")
        unconverged([name for name, one in scores.items() if not one.converged])


def disagreements(comparison: Comparison, results: Results) -> None:
    others = {entry.name: entry for entry in results.entries[1:]}
    other = others[st.selectbox("Your tree against", list(others), key="compare:other", width=260)]
    judged, table, pair = results.arena.judged, state.table(), (results.tree, other)
    found = comparison.disagreement(*pair)
    text.say(found.sentence(judged, other.name))
    if not len(found.rows):
        return
    shown = found.table(table, judged, pair, whole=False)
    st.dataframe(shown, hide_index=True, placeholder="")
    st.caption(grids.extent(len(shown), len(found.rows), len(judged.schema.columns)))
    grids.download(
        "Download them all",
        lambda: found.table(table, judged, pair, whole=True),
        "disagreements.csv",
    )


def learning(comparison: Comparison, results: Results) -> None:
    st.caption(
        "Would more rows help, and what would they cost? Each model is refitted on growing "
        "samples of the training rows, with its alpha or C held as it is."
    )
    if not st.toggle("Refit at each size", key="compare:learning"):
        return
    if not (found := each(comparison.learning_curve, (results.tree, *results.rivals))):
        return
    figures = learning_figures(found, results.arena.measure)
    for place, figure, key in zip(st.columns(2), figures, ("score", "time"), strict=True):
        with place:
            charts.show(figure, key=f"compare:learning:{key}")
    basis = next(iter(found.values())).basis
    st.caption(f"Scored on {basis}. A line ends early where its model starts to take a sample.")
    unconverged([name for name, one in found.items() if not one.converged])


def each(step: Callable[[Entry], T | Failure], entries: tuple[Entry, ...]) -> dict[str, T]:
    """A step's result for each model that survives it. The others say why they did not."""
    found: dict[str, T] = {}
    failed: dict[str, list[str]] = {}
    with st.container():
        for entry in entries:
            if isinstance(result := step(entry), Failure):
                failed.setdefault(result.reason, []).append(entry.name)
            else:
                found[entry.name] = result
        for reason, names in failed.items():
            text.alert(f"{', '.join(names)}: {reason}", "warning")
    return found


def in_pairs(items: Sequence[T]) -> Iterator[tuple[DeltaGenerator, T]]:
    """Each item with its place in a grid of two columns, which a phone stacks in order."""
    for start in range(0, len(items), 2):
        yield from zip(st.columns(2), items[start:], strict=False)


def unconverged(names: list[str]) -> None:
    if names:
        st.caption(f"Did not always converge: {', '.join(names)}.")
