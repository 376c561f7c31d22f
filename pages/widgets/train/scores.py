"""How well the tree does, on training rows beside test rows."""

import streamlit as st

from core.analysis.metrics import evaluate_baseline
from core.analysis.scores import Scores
from core.present import score_charts as evaluation
from core.present.evaluation_detail import predicted_figure, residual_figure
from core.present.scores import scores_in_words
from pages.widgets import charts, layout, text
from pages.widgets.train.current import Current

NO_TEST_ROWS = (
    "There are no test rows, so these figures flatter the tree. Hold some out on the Data page."
)


def scores(now: Current) -> None:
    judge = now.sides[-1]
    with st.container():
        found: dict[str, Scores] = {side: now.scores(side) for side in now.sides}
    baseline = evaluate_baseline(now.model, now.tally(judge))
    text.say(scores_in_words(found[judge], baseline, judge.lower()))
    if judge != "Test":
        st.info(NO_TEST_ROWS)
    guess = "commonest class" if baseline.classes else "mean"
    tooltips = {
        "95% interval": f"Where the {judge.lower()} figure could lie with other rows like these.",
        "Guessing": f"The training rows' {guess} as the answer for all {judge.lower()} rows.",
    }
    st.dataframe(
        evaluation.score_table({**found, "Guessing": baseline}, judge),
        hide_index=True,
        column_config={name: st.column_config.Column(help=tip) for name, tip in tooltips.items()},
    )
    if baseline.classes:
        _classes(found)
    else:
        _numbers(now)


def _classes(found: dict[str, Scores]) -> None:
    first = found["Training"]
    if first.positive is None:
        st.caption(
            "Precision, recall, F1 and the curves average the classes, each against the rest."
        )
    else:
        text.caption(
            f"Precision, recall, F1 and the curves are for “{first.classes[first.positive]}”."
        )
    details = {
        "Confusion matrix": _confusion,
        "ROC and precision-recall": _curves,
        "Each class": _each_class,
    }
    layout.tabs(details, found, key="train.detail")


def _confusion(found: dict[str, Scores]) -> None:
    for column, (side, one) in zip(st.columns(len(found)), found.items(), strict=True):
        with column:
            drawn = evaluation.confusion_figure(side, one)
            charts.show(drawn, key=f"train.confusion.{side}", alt="Actual against predicted")
    st.caption("Each cell gives its rows, and their share of the actual class.")


def _curves(found: dict[str, Scores]) -> None:
    left, right = st.columns(2)
    with left:
        st.markdown("**ROC curve**, with its area")
        charts.show(evaluation.roc_figure(found), key="train.roc", alt="ROC curves")
    with right:
        st.markdown("**Precision and recall**, with average precision")
        drawn = evaluation.precision_recall_figure(found)
        charts.show(drawn, key="train.precision", alt="Precision-recall curves")


def _each_class(found: dict[str, Scores]) -> None:
    table = evaluation.class_table(found)
    places = st.column_config.NumberColumn(format="%.3f")
    numbers = dict.fromkeys(table.select_dtypes(float).columns, places)
    st.dataframe(table, hide_index=True, column_config=numbers, placeholder="–")


def _numbers(now: Current) -> None:
    side = st.segmented_control("Rows", now.sides, default=now.sides[-1], required=True)
    routed = now.routed(side)
    actual, predicted = routed.points(now.step)
    left, right = st.columns(2)
    with left:
        drawn = predicted_figure(actual, predicted, now.model.schema.target.name)
        charts.show(drawn, key="train.predicted", alt="Actual against predicted values")
    with right:
        charts.show(residual_figure(actual, predicted), key="train.residuals", alt="Residuals")
    total = len(routed.dataset)
    sampled = f" The charts show a random {len(actual):,} of {total:,} rows." * (
        len(actual) < total
    )
    st.caption(f"A tree predicts one value for each leaf, so the dots stand in columns.{sampled}")
