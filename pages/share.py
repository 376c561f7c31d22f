"""Share: how do I hand this tree to someone else?"""

from typing import Literal
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.errors import UserError
from core.export.formats import FORMATS
from core.export.images import font_notes
from core.export.pmml import pmml_notes
from core.export.report_content import ReportContent
from core.export.sql import sql_notes
from core.present import report as words
from core.present.conditions import targets_named
from core.present.drawing.cards import Cards
from core.present.drawing.scene import views
from core.settings.sharing import DIALECTS
from core.study import link, sharing
from core.study.document import Document
from core.study.saving import fitted_tree
from core.wording import count, file_size, listing
from pages.widgets import downloads, layout, saving, state, text
from pages.widgets.setting import setting_widget

SHOWS_EVERY_GROUP = "Unlike the report, this shows every group, however small."
PREVIEW_LEAVES, PREVIEW_BYTES, PREVIEW_LINES, PREVIEW_LETTERS = 64, 2_000_000, 400, 8_000


def button(name: str, label: str, kind: Literal["primary", "secondary"] = "secondary") -> None:
    downloads.button(
        label,
        lambda document: sharing.exported(document, name),
        sharing.file_name(state.document(), name),
        FORMATS[name].mime,
        key=f"share.{name}",
        type=kind,
    )


def preview(document: Document, name: str, language: str | None) -> None:
    whole = sharing.exported(document, name).decode()
    shown = "".join(whole[:PREVIEW_LETTERS].splitlines(keepends=True)[:PREVIEW_LINES])
    if shown != whole:
        st.caption("This is only the start. The download has all of it.")
    height: int | Literal["content"] = 460 if shown.count("\n") > 20 else "content"
    st.code(shown, language, wrap_lines=language is None, height=height)


def report(document: Document) -> None:
    fitted, content = fitted_tree(document), sharing.exported(document, "html")
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(
            "**For people who know no statistics.** The report opens in any browser, offline, and "
            "prints to PDF. Its first page stands alone, and its appendix is for a reviewer."
        )
        with st.container(horizontal=True):
            button("html", "Download the report", "primary")
            button("xlsx", "Excel workbook")
            button("pptx", "PowerPoint")
        text.caption(f"None holds any rows. {words.what_is_withheld(ReportContent(fitted).shown)}")
    with right:
        setting_widget("title", placeholder=words.default_title(fitted.model), help=None)
        setting_widget("notes", st.text_area, height=68, help=None)
    with left:
        setting_widget("sharing.smallest_group", width=200)
    if sharing.lost_comparison(document):
        st.warning(
            "The report leaves out your comparison, as the tree or its settings have changed "
            "since. Run the Compare page again to include it."
        )
    elif state.has_table() and not fitted.evidence.comparison:
        st.caption("To include a comparison with other methods, run the Compare page first.")
    with st.container(border=True, gap="xsmall"):
        if len(content) > PREVIEW_BYTES:
            st.caption(f"At {file_size(len(content))}, this report is too large to preview here.")
        else:
            st.caption(f"Preview of the report ({file_size(len(content))})")
            st.iframe(content.decode(), height=480, alt="The report")


def picture(document: Document) -> None:
    st.markdown("**For slides and documents.** SVG stays sharp at any size; DOT is for Graphviz.")
    offered = views(Cards(document.model()))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        setting_widget(
            "sharing.shows",
            st.segmented_control,
            options=list(offered),
            format_func=lambda shows: offered[shows].name,
            required=True,
        )
        setting_widget("sharing.slide", st.toggle)
    with st.container(horizontal=True):
        button("svg", "SVG", "primary")
        for name in ("png", "pdf", "dot"):
            button(name, name.upper())
    for note in font_notes(document.model()):
        text.alert(note, "warning")
    st.caption(SHOWS_EVERY_GROUP)
    if document.model().tree.n_leaves > PREVIEW_LEAVES and not document.settings.sharing.slide:
        st.caption("This tree is too large to preview whole. Turn on “Fit a slide”, or prune it.")
    else:
        st.image(sharing.exported(document, "svg").decode())


def rules(document: Document) -> None:
    st.markdown("**One rule for each segment.** Each training row fits exactly one.")
    with st.container(horizontal=True):
        button("rules", "Text", "primary")
        button("csv", "CSV, with counts")
    st.caption(SHOWS_EVERY_GROUP)
    preview(document, "rules", None)


def sql(document: Document) -> None:
    st.markdown(
        "**Score a table where it lives:** one `SELECT` that adds the prediction and the segment "
        "to a table named `data`."
    )
    verdict, dialect = st.container(), document.settings.sharing.dialect
    with st.container(horizontal=True, vertical_alignment="bottom"):
        setting_widget("sharing.dialect", width=200)
        button("sql", "Download the SQL", "primary")
    for note in sql_notes(document.model(), dialect, document.settings.sharing.reasons):
        text.alert(note)
    code(document, "sql", verdict)
    if dialect != "sqlite" and state.has_table():
        verdict.caption(f"The check ran the SQLite version. It did not run in {DIALECTS[dialect]}.")


def python(document: Document) -> None:
    st.markdown(
        "**A function with no dependencies:** `predict(row)` takes a dict, in which `None` is "
        "missing."
    )
    verdict = st.container()
    with st.container(horizontal=True):
        button("python", "Download the Python", "primary")
        button("sklearn", "A script that grows this tree again")
    code(document, "python", verdict)


def pmml(document: Document) -> None:
    st.markdown("**For SAS, SPSS and Java scorers:** it takes typed columns, and gives no reasons.")
    try:
        sharing.exported(document, "pmml")
    except UserError as error:
        text.alert(str(error))
        return
    button("pmml", "Download the PMML")
    for note in pmml_notes(document.model()):
        text.caption(note)


def code(document: Document, name: str, verdict: DeltaGenerator) -> None:
    """The check takes longest, so it fills its place above the code last."""
    if names := [column.name_in_file for column in document.model().narrowed.schema.inputs]:
        text.caption(f"It looks for these names: {listing(names, 12)}.")
    preview(document, name, name)
    with verdict:
        if not state.has_table():
            st.info("Not checked: this project has no rows. Add its table on the Data page.")
            return
        check = getattr(sharing.self_check(state.study()), name)
        sentence = f"{check.name}, run on your rows beside the tree: {check.sentence}"
        text.alert(sentence, "success" if check.passed else "error")


def keep(document: Document) -> None:
    st.markdown(
        "**A project file** keeps your settings, edits and trees, and no rows. Alone, it is enough "
        "to view, predict, check and export. With its table, it restores every page."
    )
    saving.save_project_button("share.save")
    if link.carries(document):
        st.markdown(
            "**A link** opens this example with your settings and edits in any browser that can "
            "reach this server."
        )
        st.code(f"{st.context.url}?{urlencode(link.to_params(document))}", None, wrap_lines=True)
    elif document.is_example:
        st.info("Your changes are too long for a link. Send the project file or the report.")
    else:
        st.info(
            "A link does not carry your table or this tree. Send the project file or the report."
        )


def for_people(document: Document) -> None:
    report(document)
    left, right = st.columns(2, gap="medium")
    with right:
        rules(document)
    with left:
        picture(document)


def for_machines(document: Document) -> None:
    left, right = st.columns(2, gap="medium", vertical_alignment="bottom")
    with left:
        setting_widget("sharing.reasons", width=200)
    with right:
        pmml(document)
    left, right = st.columns(2, gap="medium")
    with left:
        sql(document)
    with right:
        python(document)


SECTIONS = {"For people": for_people, "For machines": for_machines, "Project": keep}

st.title("Share")
model = state.model()
text.say(
    f"Your tree predicts {targets_named(model.schema)} with "
    f"{count(model.tree.n_leaves, 'segment')}. "
    "Hand it over as a report, a picture or rules for people, or as code for a machine."
)
layout.tabs(SECTIONS, state.document(), key="share.tab")
