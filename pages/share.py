"""Share: how do I hand this tree to someone else?"""

from urllib.parse import urlencode

import streamlit as st

from core.present.drawing.cards import Cards
from core.present.drawing.scene import views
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
    offered = views(Cards(files.handover.model))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.segmented_control(
            "Nodes show",
            list(offered),
            format_func=lambda shows: offered[shows].name,
            required=True,
            help="The figures on each node of the SVG, PNG and PDF. DOT has them all.",
            **state.bound("sharing.shows"),
        )
        st.toggle(
            "Fit a slide",
            help="Keep the picture 16:9 and its type large, by folding the smallest branches.",
            **state.bound("sharing.slide"),
        )
    with st.container(horizontal=True):
        files.button("svg", "SVG", "primary")
        files.button("png", "PNG")
        files.button("pdf", "PDF")
        files.button("dot", "DOT")
    text.caption(SHOWS_EVERY_GROUP)
    if (
        files.handover.model.tree.n_leaves > LARGEST_PREVIEW
        and not state.study().settings.sharing.slide
    ):
        st.caption("This tree is too large to preview whole. Turn on “Fit a slide”, or prune it.")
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
