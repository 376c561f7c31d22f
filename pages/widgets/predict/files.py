"""A file of new rows: handed back with the answers added, or used to check the tree."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import TypeVar

import streamlit as st

from core.data.read_options import AmbiguousFileError, ReadOptions
from core.data.source import Source
from core.errors import UserError
from core.export.spreadsheet import csv_download
from core.present.drift import MOST_LISTED, PSI, Checked
from core.present.score_charts import confusion_figure
from core.reading.scoring import MismatchError
from core.study import predict
from core.study.document import Document
from core.study.sharing import download_name
from core.wording import DASH, listing
from pages.widgets import charts, downloads, state, text
from pages.widgets.setting import setting_widget
from pages.widgets.uploads import uploader

T = TypeVar("T")

ROWS_SHOWN = 100
KEPT = "predict.file"


@dataclass(frozen=True)
class File:
    """An uploader forgets its file on a page switch. This lasts until the table is replaced."""

    source: Source
    reading: ReadOptions = field(default_factory=ReadOptions)
    accepted: frozenset[str] = frozenset()
    """The columns that the tree needed when the user chose to go on. Another one can stop it."""

    def given_to(self, function: Callable[..., T], document: Document) -> T:
        force = self.accepted.issuperset(predict.required_columns(document))
        return function(document, self.source, self.reading, force=force)


def score() -> None:
    text.say(
        f"Give a file with {_needed()}, in any order. It comes back whole, with each row's "
        "prediction, rule and segment added."
    )
    upload("A file to score")
    if state.has_table():
        st.button("Score the loaded table", on_click=_keep, args=(File(state.study().source),))
    if not (file := state.view().get(KEPT)) or not (scored := attempt(file, predict.score)):
        return
    text.alert(f"{file.source.name}: {scored.summary}")
    _notes(scored.notes)
    setting_widget("sharing.reasons", width=200)
    downloads.button(
        "Download with predictions",
        lambda now: csv_download(file.given_to(predict.score, now).frame),
        download_name(state.document(), "scored.csv", PurePath(file.source.name).stem),
        "text/csv",
        type="primary",
    )
    st.dataframe(scored.first_rows(ROWS_SHOWN), hide_index=True, placeholder=DASH)
    shown = f"The first {ROWS_SHOWN} rows. " if len(scored.frame) > ROWS_SHOWN else ""
    st.caption(
        f"{shown}In the download, the added columns come last. The tab “Next month” says whether "
        "the tree still holds on this file."
    )


def check() -> None:
    if file := state.view().get(KEPT):
        with st.expander(text.literal(f"The new rows: {file.source.name}")):
            upload("Another file of new rows")
        if checked := attempt(file, predict.check):
            _findings(checked, file)
        return
    target, measure = state.model().schema.target, state.model().objective.measure
    outcome = listing([target.name, *(column.name for column in target.auxiliary.values())])
    text.say(
        f"Does the tree still hold? Give a newer file with {_needed()}. With {outcome} too, each "
        f"segment's {measure} and the scores are set beside the original ones. Otherwise you still "
        "see how the rows have shifted."
    )
    upload("A file of new rows")


def _findings(checked: Checked, file: File) -> None:
    drift = checked.drift
    getattr(st, checked.tone)(
        f"**{text.literal(checked.headline)}** {text.literal(checked.detail)}"
    )
    _notes(checked.notes)
    downloads.button(
        "Download this check as a report",
        lambda now: file.given_to(predict.check_report, now),
        download_name(state.document(), "check.html", PurePath(file.source.name).stem),
        "text/html",
    )
    shown = ("rate", "share") if drift.now.results else ("share",)
    for place, what in zip(st.columns(len(shown)), shown, strict=True):
        with place:
            charts.show(checked.figure(what), alt=f"Each segment's {what}, then and now")
    st.markdown(
        "#### Segments",
        help="A rate is higher or lower only if it has moved by more than chance would, allowing "
        "for the number of segments. It is judged mainly against the original test rows, as "
        "training rates flatter a tree.",
    )
    st.dataframe(checked.segment_table, hide_index=True)
    if len(drift.then) > MOST_LISTED:
        st.caption(f"The first {MOST_LISTED} segments, with those that changed at the top.")
    st.markdown("#### Shift", help=PSI)
    st.dataframe(checked.column_table, hide_index=True)
    if results := drift.now.results:
        guess = drift.model.objective.baseline_label
        st.markdown("#### Scores", help=f"Guessing always gives the training rows' {guess}.")
        st.dataframe(checked.score_table, hide_index=True)
        if results.scores.confusion:
            with st.container(width=520):
                charts.show(confusion_figure("Now", results.scores), alt="Actual against predicted")


def _needed() -> str:
    names = predict.required_columns(state.document())
    return listing(names, 12) if names else "any columns"


def _keep(file: File) -> None:
    state.view()[KEPT] = file


def upload(label: str) -> None:
    uploader(label, "predict.upload", lambda source: _keep(File(source)))


def attempt(file: File, function: Callable[..., T]) -> T | None:
    """The result or else, on the page, what stands in its way."""
    sheets, usual = predict.sheets(state.document(), file.source)
    if len(sheets) > 1:
        tie = state.bind_value(
            state.table_key("predict.sheet"),
            file.reading.sheet or usual,
            lambda sheet: _keep(File(file.source, ReadOptions(sheet=sheet))),
        )
        st.selectbox("Sheet", sheets, width=300, **tie)
    try:
        return file.given_to(function, state.document())
    except AmbiguousFileError as error:
        question = error.question
        if label := st.selectbox(text.literal(question.text), list(question.choices), None):
            _keep(replace(file, reading=question.answer(file.reading, label)))
            st.rerun()
    except MismatchError as error:
        lines = [f"{file.source.name} was not scored.", *error.problems.values()]
        st.error("\n\n".join(map(text.literal, lines)))
        st.button(
            "Score anyway",
            help="Predictions that rest on such a column are likely to be wrong.",
            on_click=_keep,
            args=(replace(file, accepted=frozenset(predict.required_columns(state.document()))),),
        )
    except UserError as error:
        text.alert(f"{file.source.name} was not scored. {error}", "error")
    return None


def _notes(notes: tuple[str, ...]) -> None:
    if notes:
        st.warning("\n\n".join(map(text.literal, notes)))
