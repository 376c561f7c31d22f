"""Segments: which groups of rows are worth acting on, what are they worth, and will they hold?"""

from functools import partial

import numpy as np
import streamlit as st

from core.analysis.segments import Order, Segments
from core.export.spreadsheet import csv_download
from core.present import segments as shown
from core.present.conditions import rule_parts
from core.present.objective_charts import segment_charts
from core.present.segment_table import STYLE
from core.study import segments
from core.study.document import Document, require_table
from core.study.sharing import download_name
from core.study.study import Study
from core.tree.model import LONGEST_NAME
from core.tree.split import Path
from core.types import Ints
from pages.widgets import act, charts, downloads, full_table, grids, layout, state, text
from pages.widgets.heading import heading

ORDERS: dict[Order, str] = {
    "interesting": "Most interesting first",
    "highest": "Highest first",
    "lowest": "Lowest first",
    "largest": "Largest first",
    "changed": "Those that do not hold first",
}
ON_A_SCREEN = 12


def listing(document: Document, found: Segments) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        order = st.selectbox(
            "Order",
            ORDERS,
            format_func=ORDERS.__getitem__,
            key="segments.order",
            persist_state="session",
            label_visibility="collapsed",
            width=240,
        )
        caption = shown.checks_in_words(found)
        if found.model.tree.is_row_weighted:
            caption += " Only the counts of rows are unweighted."
        st.container().caption(caption)
        grids.download("This table", lambda: shown.segment_frame(found), "segments.csv")
    positions = table(document, found, order)
    if measured := found.model.objective.how_measured:
        text.caption(measured)
    one_segment(found, positions)
    gains(found)
    full_table.all_rows(document)


def table(document: Document, found: Segments, order: Order) -> Ints:
    positions, html = segments.listed(document, order)
    st.html(html)
    if len(positions) < len(found):
        st.caption(f"The first {len(positions)} of {len(found):,}. The download has them all.")
    elif len(found) > ON_A_SCREEN:
        st.caption(f"Scroll the table for all {len(found)}.")
    return positions


def one_segment(found: Segments, positions: Ints) -> None:
    """The one that is selected, here or in the drawing, or else the first."""
    model, tree = found.model, found.model.tree
    leaf = int(tree.find(state.selected()))
    leaf = leaf if tree.is_leaf[leaf] else int(found.nodes[positions[0]])
    titles = {node: model.title(node) for node in found.nodes[positions].tolist()}
    # Its name is in the box beside it. A change of this label would close the open list.
    titles[leaf] = f"Segment {model.numbers[leaf]}"
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.selectbox(
                "Look at",
                **state.bind_choice(
                    "segments.one", titles, leaf, lambda node: state.select(tree.path(node))
                ),
            )
            st.text_input(
                "Its name",
                max_chars=LONGEST_NAME,
                placeholder="Give it one",
                help="It appears on the tree, in scored files, in SQL and in the report. It "
                "belongs to this rule, and goes when the rule changes.",
                **state.bind_value(
                    state.tree_key(f"segments.name.{tree.path(leaf)}"),
                    model.name(leaf),
                    partial(rename, state.document().settings.tree_id, tree.path(leaf)),
                ),
            )
            if state.has_table():
                download_rows(
                    "All its rows", [tree.path(leaf)], f"segment_{model.numbers[leaf]}.csv"
                )
        conditions = rule_parts(tree, leaf, model.schema, 20) or ["all rows"]
        st.markdown("  \nand ".join(f"**{text.literal(part)}**" for part in conditions))
        text.say(shown.segment_in_words(found, int(np.searchsorted(found.nodes, leaf))))
        rows(leaf)


def rename(tree_id: int, path: Path, name: str) -> None:
    state.change_tree(
        tree_id, partial(segments.name_segment, path=path, name=name), "Name a segment"
    )


def download_rows(label: str, paths: list[Path], name: str) -> None:
    downloads.button(
        label,
        lambda document: csv_download(segments.rows_of(require_table(document), paths)),
        download_name(state.document(), name),
        "text/csv",
        help="Training and test rows, and any that took no part, with every column of the table.",
    )


@state.with_table
def rows(study: Study, leaf: int) -> None:
    side, target = study.sides[-1], study.model().schema.target
    wrong = "Its largest errors"
    if study.model().objective.predicts_classes:
        wrong = f"{side.title()} rows that it gets wrong"
    views = ["Its rows"] if target.codes else ["Its rows", wrong]  # No row shows its own truth.
    view = st.pills("Show", views, key="segments.rows", label_visibility="collapsed")
    if view:
        found = (segments.mistakes if view == wrong else segments.members)(study, leaf)
        if len(found):
            grids.show_rows(study.table(), found, first=[target.name])
        else:
            st.caption(f"It gets no {side} row wrong.")


def gains(found: Segments) -> None:
    if own := segment_charts(found):
        charts.show_own(own, key="segments.own")
        return
    if not found.model.objective.has_lift:
        return
    st.subheader("Gains", anchor=False)
    if not found.gains("training"):
        st.info(shown.why_no_gains(found))
    else:
        charts.show(shown.gains_figure(found), key="segments.gains", alt="Cumulative gains")
        st.caption(
            "Segments are taken in the order of their training rates, from the highest. Between "
            "two dots, a part of a segment is taken at random."
        )


@state.with_table
def warning(study: Study) -> None:
    if doubt := segments.verdict_warning(study):
        text.alert(doubt, "warning")


def who_leads(found: Segments) -> str:
    """The rule of the segment that stands out, as Markdown."""
    model, brief = found.model, state.column_label()
    parts = rule_parts(model.tree, int(found.nodes[found.ranked()[0]]), model.schema, 6)
    conditions = " and ".join(f"**{text.literal(brief(part))}**" for part in parts)
    return conditions and f"They are those where {conditions}."


def page(document: Document) -> None:
    with st.container(gap="xsmall"):
        found = segments.table(document)
        leader = text.literal(shown.leader_in_words(found))
        rest = (shown.gains_in_words, shown.top_decile_in_words, shown.harm_in_words)
        warning()
        st.markdown(f"{leader} {who_leads(found)}")
        if words := " ".join(filter(None, (sentence(found) for sentence in rest))):
            text.say(words)
    st.html(STYLE)
    layout.tabs(SECTIONS, document, found, key="segments.tab")


SECTIONS = {"Segments": listing, "Act": act.section}

heading("Segments")
page(state.document())
