"""Scoring a whole file, and handing it back with the answers added."""

from pathlib import PurePath

import streamlit as st

from core.analysis.applying import FLATTERING, Scored, score_file
from core.analysis.scores import Scores
from core.data.options import AmbiguousFileError, Question, ReadOptions
from core.data.source import Source
from core.errors import UserError
from core.present.score_charts import confusion_figure, score_table
from core.tree.model import TreeModel
from core.wording import listing
from pages.widgets import charts, grids, state, text, work

ROWS_SHOWN = 100


def show(model: TreeModel) -> None:
    study, names = state.study(), model.schema.names
    text.say(
        f"Give a file with {listing(names, 12) if names else 'any columns'}, in any order. It "
        "comes back whole, with each row's prediction and rule added. If it also has "
        f"{model.schema.target.name}, the tree is scored on it."
    )
    st.file_uploader("A file to score", key="predict.upload", on_change=_receive)
    if study.source:
        own = (study.source, study.settings.reading)
        st.button("Score the loaded table", on_click=_keep, args=own)
    made_for, source, options = st.session_state.get("predict.file", (None, None, None))
    if made_for != _table():
        return

    try:
        scored = work.compute(
            "Scoring the file",
            "predict.scored",
            (study.model_key, source.digest, options.key),
            lambda: score_file(model, source, options),
        )
    except AmbiguousFileError as error:
        _ask(error.question, source, options)
    except UserError as error:
        text.alert(f"{source.name} was not scored. {error}", "error")
    else:
        _results(scored, source)


def _table() -> object:
    return state.study().source or state.study().saved_model


def _keep(source: Source, options: ReadOptions) -> None:
    """An uploader forgets its file on a page switch. This keeps it until the table is replaced."""
    st.session_state["predict.file"] = (_table(), source, options)


def _receive() -> None:
    st.session_state.pop("predict.file", None)
    if upload := st.session_state["predict.upload"]:
        try:
            source = Source.from_bytes(upload.name, upload.getvalue())
            _keep(source, state.study().settings.reading)
        except UserError as error:
            state.notify(str(error))


def _ask(question: Question, source: Source, options: ReadOptions) -> None:
    if label := st.selectbox(text.literal(question.text), list(question.choices), None):
        _keep(source, question.answer(options, label))
        st.rerun()


def _results(scored: Scored, source: Source) -> None:
    text.alert(f"{source.name}: {scored.summary}", "success")
    if scored.scores and state.study().data.digest == source.digest:
        st.caption(FLATTERING)
    if scored.notes:
        st.warning("\n\n".join(map(text.literal, scored.notes)))
    name = f"{PurePath(source.name).stem}_scored.csv"
    grids.download("Download with predictions", lambda: scored.frame, name, primary=True)
    first = scored.frame.head(ROWS_SHOWN).astype(object).infer_objects()
    added = first.columns.get_loc("prediction")
    st.dataframe(
        first, hide_index=True, column_order=[*first.columns[added:], *first.columns[:added]]
    )
    shown = f"The first {ROWS_SHOWN} rows. " if len(scored.frame) > ROWS_SHOWN else ""
    st.caption(f"{shown}In the download, the added columns come last.")
    if scored.scores:
        _scores(scored.scores)


def _scores(scores: Scores) -> None:
    st.markdown("#### How well the tree does on this file")
    st.dataframe(score_table({"This file": scores}, "This file"), hide_index=True)
    if scores.classes:
        with st.container(width=520):
            charts.show(confusion_figure("This file", scores), alt="Actual against predicted")
