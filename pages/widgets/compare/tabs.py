"""The Compare page's tabs: Scores, Boundaries and Disagreements."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.analysis.comparison.boundaries import (
    MOST_LEVELS,
    Boundary,
    drawable_columns,
    for_few_columns,
)
from core.analysis.comparison.evaluation import ComparedModel, Comparison, Failure
from core.present.comparison import charts as figures
from core.present.comparison import details as words
from core.present.comparison import results
from core.present.score_charts import (
    confusion_figure,
    precision_recall_figure,
    roc_figure,
)
from core.study import comparison
from core.wording import listing
from pages.widgets import charts, grids, layout, state, text

T = TypeVar("T")

FIGURES = (
    "The figures are the Train page's. Hinge loss is what an SVM minimises: 0 for a row beyond "
    "the margin, 1 on the boundary, and more on the wrong side. The times include imputing and "
    "scaling, and leave out tuning."
)


def scores(found: Comparison) -> None:
    score_table(found)
    if found.tree.evaluation.scores.roc is not None:
        _curves(found)
    if found.scored.n_classes:
        _expander("Confusion matrices", "confusion", _confusion, found)
    if found.svms:
        _expander("The SVMs' margins and loss", "margins", _margins, found)


def score_table(found: Comparison) -> None:
    st.subheader("Scores and costs", help=FIGURES, anchor=False)
    st.dataframe(
        results.comparison_table(found),
        hide_index=True,
        height="content",
        row_height=30,
        column_config={"Figure": st.column_config.TextColumn("", pinned=True)},
    )
    notes = [
        f"**{text.literal(one.name)}.** {text.literal(' '.join(said))}"
        for one in found.models
        if (said := results.notes(one, found))
    ]
    st.caption("  \n".join(notes))


def _expander(label: str, key: str, draw: Callable[[Comparison], None], found: Comparison) -> None:
    """A section that is drawn only while it is open."""
    section = st.expander(label, key=f"compare:open:{key}", on_change="rerun")
    if section.open:
        with section:
            draw(found)


def _moves(found: Comparison, other: ComparedModel) -> None:
    st.subheader("Rows that move", anchor=False)
    table = state.table()
    flows = comparison.moves(state.study(), other.model, found.tree.model)
    text.say(words.moves_in_words(flows, other.name))
    charts.show(figures.moves_figure(flows), key="compare:moves")
    text.caption(words.moves_caption(flows, other.name))
    if not flows.moved.any():
        return
    listed = words.moves_table(flows, other.name)
    picked = st.dataframe(listed, hide_index=True, on_select="rerun", selection_mode="single-row")
    flow = next(iter(picked["selection"]["rows"]), None)
    if flow is None:
        st.caption(
            f"The largest moves come first, up to {words.MOST_FLOWS}. Tick one to see its rows."
        )
    else:
        shown = words.moved_rows(flows, other.name, table, flow, whole=False)
        st.dataframe(shown, hide_index=True, placeholder="")
        st.caption(grids.extent(len(shown), flows.rows[flow], len(table.columns)))
    grids.download(
        "Download all rows that move" if flow is None else "Download these rows",
        lambda: words.moved_rows(flows, other.name, table, flow, whole=True),
        "moved_rows.csv",
    )


def _curves(found: Comparison) -> None:
    by_model = {one.name: one.evaluation.scores for one in found.without_baseline}
    caption = "How well each model ranks the rows, whatever the cut-off."
    if found.scored.n_classes > 2:
        caption += " Each curve is the average over the classes."
    st.caption(caption)
    left, right = st.columns(2)
    with left:
        st.markdown("**ROC**", help="Higher and further left is better. The area is in brackets.")
        charts.show(roc_figure(by_model), key="compare:roc")
    with right:
        st.markdown("**Precision and recall**", help="The one to trust where a class is rare.")
        charts.show(precision_recall_figure(by_model), key="compare:precision")


def _confusion(found: Comparison) -> None:
    st.caption("Each cell counts rows, and gives their share of the actual class.")
    classes = state.study().words.brief.class_names
    for place, one in _in_pairs(found.without_baseline):
        with place:
            figure = confusion_figure(one.name, one.evaluation.scores, classes)
            charts.show(figure, key=f"compare:confusion:{one.name}")


def disagreements(found: Comparison) -> None:
    other = _choose("Your tree against", found.models[1:], "other")
    _disagreeing_rows(found, other)
    if other in found.alternatives:
        _moves(found, other)


def _disagreeing_rows(found: Comparison, other: ComparedModel) -> None:
    study = state.study()
    folds, table = comparison.shared_folds(study), study.table()
    apart = comparison.disagreement(study, other.model, found.tree.model, folds)
    text.say(words.disagreement_in_words(apart, found, other))
    if not len(apart.rows):
        return
    shown = words.disagreement_rows(apart, found, other, table, whole=False)
    st.dataframe(shown, hide_index=True, placeholder="")
    st.caption(grids.extent(len(shown), len(apart.rows), len(table.columns)))
    grids.download(
        "Download them all",
        lambda: words.disagreement_rows(apart, found, other, table, whole=True),
        "disagreements.csv",
    )


def boundaries(found: Comparison) -> None:
    study = state.study()
    axes = ("Across", "Up") if found.scored.n_classes else ("Column",)
    offered = drawable_columns(study.model())
    if len(offered) < len(axes):
        needed = "two columns" if len(axes) == 2 else "a column"
        st.info(f"This picture needs {needed} of numbers, or of up to {MOST_LEVELS} categories.")
        return
    chosen: list[str] = []
    with st.container(horizontal=True):
        for axis in axes:
            rest = [name for name in offered if name not in chosen]
            chosen.append(_remembered(axis, rest, f"axis:{axis}"))
    columns = tuple(offered[name] for name in chosen)
    plane = comparison.plane(study, columns)
    text.caption(words.plane_in_words(plane, has_svm=bool(found.svms)))
    drawn: dict[str, Boundary] = {}
    failed: dict[str, list[str]] = {}
    with st.container():
        for one in found.without_baseline:
            refitted = comparison.boundary(study, for_few_columns(one), columns)
            if isinstance(refitted, Failure):
                failed.setdefault(refitted.reason, []).append(one.name)
            else:
                drawn[one.name] = refitted
        for reason, names in failed.items():
            text.alert(f"{listing(names)}: {reason}", "warning")
    for place, (name, boundary) in _in_pairs(list(drawn.items())):
        with place:
            st.markdown(
                f"**{text.literal(name)}**, refitted · {words.refitted_title(boundary.info)}"
            )
            charts.show(figures.boundary_figure(plane, boundary), key=f"compare:boundary:{name}")
    if unconverged := [name for name, boundary in drawn.items() if not boundary.info.converged]:
        text.caption(f"Did not converge: {listing(unconverged)}.")


def _margins(found: Comparison) -> None:
    if shown := _choose("Model", found.svms, "margins").evaluation.margins:
        text.say(words.margins_in_words(shown))
        charts.show(figures.hinge_figure(shown), key="compare:hinge")
        st.caption(words.margins_caption(found))


def _choose(label: str, models: Sequence[ComparedModel], key: str) -> ComparedModel:
    by_name = {one.name: one for one in models}
    return by_name[_remembered(label, list(by_name), key)]


def _remembered(label: str, options: list[str], key: str) -> str:
    """A choice that outlasts a visit to another tab or page."""
    key = f"compare:choice:{key}"
    chosen = last if (last := state.view().get(key)) in options else options[0]
    st.selectbox(
        label, options, format_func=state.column_label(), width=260, **state.bind_view(key, chosen)
    )
    return chosen


def _in_pairs(items: Sequence[T]) -> Iterator[tuple[DeltaGenerator, T]]:
    """Each item with its place in a grid of two columns, which a phone stacks in order."""
    for start in range(0, len(items), 2):
        yield from zip(st.columns(2), items[start:], strict=False)


SECTIONS = {"Scores": scores, "Boundaries": boundaries, "Disagreements": disagreements}


def show_tabs(found: Comparison) -> None:
    layout.fragment_tabs(SECTIONS, found, key="compare:tab")
