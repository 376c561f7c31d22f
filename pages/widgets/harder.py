"""Train's "Search harder" button with its outcome, and the offer of a readable size."""

from dataclasses import replace

import streamlit as st

from core.errors import UserError
from core.present.comparison.results import TONES
from core.present.harder import gain_in_words, readable_in_words
from core.study import harder, scores
from core.study.study import Study
from core.wording import count
from pages.widgets import state, text, work

HELP = (
    "Looks for a tree of this size that errs less, by choosing its splits together instead of one "
    "at a time. It takes a few seconds. The result is added as another tree, and this one is kept."
)


def button(study: Study) -> bool:
    """Draw the button, disabled where the search does not apply. Says if it was pressed."""
    obstacle = harder.reason_not_to_search(study)
    return st.button(
        "Search harder",
        key="train.harder",
        help=obstacle or HELP,
        disabled=bool(obstacle),
        width="stretch",
    )


def search(study: Study) -> None:
    """Nothing changes until the search is over, so that leaving it cancels it."""
    st.button("Cancel the search", key="train.cancel", on_click=work.cancel, width="stretch")
    try:
        searched = study.with_settings(harder.with_harder_tree(study))
        # Every step of the fit shows the same label on its progress bar.
        replace(searched, wait=lambda _label, *job: study.wait("Searching harder", *job)).fit()
    except UserError as error:
        state.report_error(str(error))
    else:
        state.change(harder.with_harder_tree, "Search harder")
    st.rerun()


def outcome(study: Study) -> None:
    """What the search gained, if this tree is its result, and any more readable size."""
    if gain := harder.gain(study):
        text.alert(gain_in_words(gain), TONES[gain.loss.outcome])
    if offer := harder.readable(study):
        st.button(
            f"Readable: {count(offer.leaves[0], 'leaf')}",
            key="train.readable",
            help="The largest subtree that can be read at a glance.",
            type="primary" if offer.step == study.step else "secondary",
            on_click=state.change,
            args=(scores.sized(study, offer.step), "Prune to a readable size"),
            width="stretch",
        )
        text.caption(readable_in_words(offer))
