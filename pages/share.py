"""Share: how do I hand this tree to someone else?"""

from urllib.parse import urlencode

import streamlit as st

from core.export.images import NEEDS_EXTRA, can_draw
from core.study import link
from core.wording import count
from pages.widgets import layout, saving, state, text
from pages.widgets.share import code
from pages.widgets.share.files import Files
from pages.widgets.share.report import report

SHOWS_EVERY_GROUP = "Unlike the report, this shows every group, however small."
LARGEST_PREVIEW = 64


def picture(files: Files) -> None:
    st.markdown("**For slides and documents.** SVG stays sharp at any size; DOT is for Graphviz.")
    with st.container(horizontal=True):
        files.button("svg", "SVG", "primary")
        files.button("png", "PNG", disabled=not can_draw())
        files.button("pdf", "PDF", disabled=not can_draw())
        files.button("dot", "DOT")
    text.caption(SHOWS_EVERY_GROUP if can_draw() else f"{SHOWS_EVERY_GROUP} {NEEDS_EXTRA}")
    if files.handover.model.tree.n_leaves > LARGEST_PREVIEW:
        st.caption("This tree is too wide to preview. Prune it on the Train page for a slide.")
    else:
        st.image(files.content("svg").decode())


def rules(files: Files) -> None:
    st.markdown("**One rule for each leaf.** Every row fits exactly one of them.")
    with st.container(horizontal=True):
        files.button("rules", "Text", "primary")
        files.button("csv", "CSV, with counts")
    st.caption(SHOWS_EVERY_GROUP)
    files.preview("rules", None)


def keep(_: Files) -> None:
    study = state.study()
    st.markdown(
        "**A project file** keeps your settings, edits and tree, and no rows. Alone, it is enough "
        "to view, predict and export. With its table, it restores every page."
    )
    saving.save_project_button("share.save")
    if link.carries(study):
        st.markdown(
            "**A link** opens this example with your settings and edits in any browser that can "
            "reach this server."
        )
        st.code(f"{st.context.url}?{urlencode(link.to_params(study))}", None, wrap_lines=True)
    elif study.source and study.source.example:
        st.info("Your changes are too long for a link. Send the project file or the report.")
    else:
        st.info(
            "A link does not carry your table or this tree. Send the project file or the report."
        )


SECTIONS = {
    "Report": report,
    "Picture": picture,
    "Rules": rules,
    "SQL": code.sql,
    "Python": code.python,
    "Project and link": keep,
}

st.title("Share")
files = Files.current()
model = files.handover.model
text.say(
    f"Your tree predicts {model.schema.target.name} with {count(model.tree.n_leaves, 'rule')}. "
    "Hand it over as a report for people, as a picture, or as code for a machine."
)
layout.tabs(SECTIONS, files, key="share.tab")
