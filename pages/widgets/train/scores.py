"""How well the tree does, on training rows beside test rows, and within parts of those."""

import streamlit as st

from core.objective.scores import Scores
from core.present import objective_charts, score_charts, subgroups
from core.present.scores import scores_in_words
from core.study import scores, segments
from core.study.study import Study
from pages.widgets import charts, state, text
from pages.widgets.train.controls import measure_choice

NO_TEST_ROWS = (
    "There are no test rows, so these figures flatter the tree. Hold some out on the Data page."
)


def scoring(study: Study) -> None:
    judge, headline = study.sides[-1], study.model().objective.headline
    with st.container():
        found, baseline = _found(study), scores.baseline(study, judge)
        if study.model().schema.targets:
            st.dataframe(scores.by_target(study), hide_index=True)
            text.caption(f"All that follows is about {study.model().schema.target.name}.")
    words, choice = st.columns([3, 1], gap="medium", vertical_alignment="bottom")
    with words:
        text.say(
            scores_in_words(found[judge.title()], baseline, judge, headline, state.model().words)
        )
    with choice:
        measure_choice(study)
    if judge != "test":
        st.info(NO_TEST_ROWS)
    guess = study.model().objective.baseline_label
    tooltips = {
        "95% interval": f"Where the {judge} figure could lie with other rows like these.",
        "Guessing": f"The training rows' {guess} as the answer for all {judge} rows.",
    }
    st.dataframe(
        score_charts.score_table({**found, "Guessing": baseline}, judge.title(), headline),
        hide_index=True,
        column_config={name: st.column_config.Column(help=tip) for name, tip in tooltips.items()},
    )
    if baseline.confusion:
        about = "average the classes, each against the rest"
        if baseline.positive is not None:
            about = f"are for the {study.words.members()}"
        text.caption(f"Precision, recall, F1, KS and the curves {about}.")
        _confusion(study)
        _each_class(study)
        _curves(study)
    elif study.model().schema.target.codes:  # No row shows its own true value.
        charts.show_own(objective_charts.score_charts(segments.table(study)), key="train.own")
    else:
        _errors(study)
    left, right = st.columns(2, gap="medium")
    with left:
        _calibration(study)
    with right:
        _subgroups(study)


def _subgroups(study: Study) -> None:
    st.subheader("Subgroups", anchor=False)
    model, side, table = study.model(), study.sides[-1], study.table()
    others = [column for column in table.columns if column.name != model.schema.target.name]
    name = st.selectbox(
        "Score the tree within the values of",
        [column.name for column in others],
        None,
        format_func=state.column_label(),
        placeholder="Choose a column",
        key=state.table_key("train.within"),
        persist_state="session",
        help="Any column of the table, also one that the tree does not use.",
    )
    if name is None:
        return
    with st.container():
        found, whole = scores.subgroup_scores(study, name), scores.scores(study, side)
    names = subgroups.subgroup_names(found, table.find_column(name), model.schema.target)
    metric = model.objective.headline
    text.say(subgroups.subgroups_in_words(found, names, whole, metric))
    drawn = subgroups.subgroup_figure(found, names, whole, metric)
    charts.show(drawn, key="train.subgroups", alt="The score in each subgroup, with its interval")
    st.dataframe(subgroups.subgroup_table(found, names, metric), hide_index=True)
    st.caption(
        f"On the {side} rows. The dotted line is all of them. ROC-AUC and any share explained are "
        "naturally lower within a column that the tree asks about, as its rows are more alike."
    )


def _found(study: Study) -> dict[str, Scores]:
    return {side.title(): scores.scores(study, side) for side in study.sides}


def _confusion(study: Study) -> None:
    found = _found(study)
    for column, (side, one) in zip(st.columns(len(found)), found.items(), strict=True):
        with column:
            drawn = score_charts.confusion_figure(side, one, study.words.brief.class_names)
            charts.show(drawn, key=f"train.confusion.{side}", alt="Actual against predicted")
    st.caption("Each cell gives its real rows, and their share of the actual class.")


def _curves(study: Study) -> None:
    left, right = st.columns(2)
    with left:
        st.markdown("**ROC curve**, with its area")
        charts.show(score_charts.roc_figure(_found(study)), key="train.roc", alt="ROC curves")
    with right:
        st.markdown("**Precision and recall**, with average precision")
        drawn = score_charts.precision_recall_figure(_found(study))
        charts.show(drawn, key="train.precision", alt="Precision-recall curves")
    st.caption("KS is the greatest distance, straight up, from the diagonal to the ROC curve.")


def _each_class(study: Study) -> None:
    table = score_charts.class_table(_found(study))
    places = st.column_config.NumberColumn(format="%.3f")
    numbers = dict.fromkeys(table.select_dtypes(float).columns, places)
    st.dataframe(table, hide_index=True, column_config=numbers, placeholder="–")


def _calibration(study: Study) -> None:
    model = study.model()
    st.subheader("Calibration", anchor=False)
    with st.container():
        found = scores.calibration(study)
    text.say(subgroups.calibration_in_words(found, model, study.sides[-1]))
    drawn = subgroups.calibration_figure(found, model.objective)
    charts.show(drawn, key="train.calibration", alt="Actual against predicted rates")
    st.caption(
        "Each dot is a leaf, or leaves with similar predictions, with a 95% interval. The dots of "
        "a well calibrated tree lie on the diagonal."
    )


def _errors(study: Study) -> None:
    sides = study.sides
    side = st.segmented_control(
        "Rows", sides, default=sides[-1], required=True, format_func=str.title
    )
    actual, predicted = scores.points(study, side)
    objective = study.model().objective
    name, notes = objective.target.name, []
    if objective.has_exposure:
        name += f" per {objective.weight_unit}"
        notes.append(
            "A row of little exposure can lie far out by chance. Calibration pools the rows, and "
            "is the better check."
        )
    left, right = st.columns(2)
    with left:
        drawn = score_charts.predicted_figure(actual, predicted, name)
        charts.show(drawn, key="train.predicted", alt="Actual against predicted values")
    with right:
        drawn = score_charts.residual_figure(actual, predicted)
        charts.show(drawn, key="train.residuals", alt="Residuals")
    total = len(study.rows(side))
    notes.append("A tree predicts one value for each leaf, so the dots stand in columns.")
    if len(actual) < total:
        notes.append(f"The charts show a random {len(actual):,} of {total:,} rows.")
    st.caption(" ".join(notes))
