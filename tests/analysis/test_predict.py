import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from core.data.read_options import ReadOptions
from core.data.source import Source
from core.errors import UserError
from core.export.scored_file import score_file
from core.settings import Settings
from core.study import link, predict
from core.study.document import OpenProject
from core.study.saving import to_project
from core.study.study import Study
from tests.fitted_trees import as_file, exported, grown


@pytest.fixture(scope="module")
def golf():
    return link.from_params({"example": "golf"}).model()


def score(model, text):
    return score_file(model, Source.from_bytes("new.csv", text.encode()), ReadOptions())


def test_order_and_extra_columns_do_not_matter_and_cells_come_back_as_they_were(golf):
    scored = score(
        golf, "id;Windy;Humidity;Outlook\n007;False;High; Rainy\n1.50;True;High;Overcast\n"
    )
    assert scored.frame.drop(columns="segment").astype(object).to_numpy().tolist() == [
        ["007", "False", "High", " Rainy", "No", 1, 0, "Outlook is Rainy and Humidity is High"],
        ["1.50", "True", "High", "Overcast", "Yes", 0, 1, "Outlook is Overcast"],
    ]
    assert list(scored.frame)[4:-1] == ["prediction", "probability_No", "probability_Yes", "rule"]
    assert (scored.applied.scores, scored.summary) == (None, "Predicted 2 rows.")


def test_no_row_is_lost_however_little_it_holds(golf):
    scored = score(golf, "Outlook,Humidity,Windy\nRainy,High,True\n,,\nOvercast\nTotal,,\n")
    assert scored.frame["Outlook"].tolist() == ["Rainy", "", "Overcast", "Total"]


def test_a_missing_column_is_named(golf):
    with pytest.raises(UserError, match="no column named Humidity"):
        score(golf, "Outlook,Windy\nRainy,True\n")


def test_unseen_categories_and_new_gaps_are_counted_and_marked(golf):
    rows = ["Foggy,High,True", "Foggy,High,True", "Rainy,,True", "Overcast,High,True"]
    scored = score(golf, "\n".join(["Outlook,Humidity,Windy", *rows]))
    assert "Outlook has an unseen category in 2 rows: “Foggy” (2)" in scored.notes[0]
    assert "Humidity is missing in 1 row" in scored.notes[1]
    assert [rule.partition("[")[2] for rule in scored.frame["rule"]] == [
        "Outlook is an unseen category]",
        "Outlook is an unseen category]",
        "Humidity is missing]",
        "",
    ]


def test_labels_that_do_not_match_are_named_and_left_out_of_the_score(golf):
    rows = [f"Overcast,High,True,{label}" for label in ("Yes", "Yes", "Yes", "No", "Yes.", "")]
    scored = score(golf, "\n".join(["Outlook,Humidity,Windy,Play", *rows]))
    scores, _ = scored.applied.scores
    assert (len(scored.frame), scores.rows, scores.accuracy) == (6, 4, 0.75)
    assert "“Yes.” (1)" in scored.notes[0]
    assert scored.notes[1] == "Not scored: 1 row with no Play."


def test_a_file_that_was_scored_before_keeps_its_old_answers(golf):
    scored = score(golf, "Outlook,Humidity,Windy,prediction\nOvercast,High,True,old\n")
    assert scored.frame.loc[0, ["prediction_before", "prediction"]].tolist() == ["old", "Yes"]


def test_regression_gives_scikit_learns_predictions():
    workspace = link.from_params({"example": "quadratic"})
    frame = workspace.table().frame
    theirs = DecisionTreeRegressor(max_depth=2).fit(frame[["x"]], frame["y"])
    scored = score(workspace.model(), frame.to_csv(index=False))
    assert np.allclose(scored.frame["prediction"].astype(float), theirs.predict(frame[["x"]]))
    assert scored.applied.scores[0].r2 == pytest.approx(theirs.score(frame[["x"]], frame["y"]))


def test_the_adult_test_file_names_its_full_stops(shared_data):
    settings = Settings().set({"growth.max_depth": 2, "folds": 2})
    model = Study(Source.from_path(shared_data / "adult.data"), settings).model()
    scored = score_file(model, Source.from_path(shared_data / "adult.test"), ReadOptions())
    assert (len(scored.frame), scored.applied.scores) == (16_281, None)
    assert any("“<=50K.” (12,435)" in note for note in scored.notes)
    assert not pd.isna(scored.frame["prediction"]).any()


def test_segments_come_with_their_names_and_leave_the_file_s_own_alone():
    study = link.from_params({"example": "golf"})
    model = study.model()
    overcast = next(leaf for leaf in model.tree.leaves if model.tree.rows[leaf] == 4)
    named = model.with_names(model.naming(overcast, "Grey days"))
    frame = score(
        named, "Outlook,Humidity,Windy,segment\nOvercast,High,True,a\nRainy,High,True,b\n"
    ).frame
    assert frame["segment"].tolist() == ["a", "b"]
    assert frame["tree_segment"][0] == model.numbers[overcast] != frame["tree_segment"][1]
    assert frame["segment_name"].astype(object).fillna("").tolist() == ["Grey days", ""]


def test_a_project_computes_its_columns_and_leaves_filtered_rows_unanswered():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 99, (200, 2)), columns=["debt", "pay"])
    frame["land"] = random.choice(["here", "abroad"], 200)
    frame["late"] = np.where(frame["debt"] > frame["pay"], "yes", "no")
    study = grown(
        frame,
        preparation__derived={"load": "debt / pay"},
        preparation__where="land = 'here'",
    )
    new = pd.DataFrame({"debt": [9, 9, 2], "pay": [2, 2, 9], "land": ["here", "abroad", "here"]})
    scored = predict.score(OpenProject.of(to_project(study)), as_file(new.assign(late="yes")))
    assert scored.frame["prediction"].astype(object).fillna("").tolist() == ["yes", "", "no"]
    assert scored.frame["rule"][1] == "[outside the row filter]"
    assert (scored.applied.scores[0].rows, scored.applied.scores[0].accuracy) == (2, 0.5)
    assert "No prediction is given for 1 other row." in scored.notes[-1]


def test_each_of_several_targets_gets_its_columns():
    frame = pd.DataFrame({"x": [1, 2, 3, 4] * 5, "a": [*"nnyy"] * 5, "b": [*"pqqq"] * 5})
    study = grown(frame, preparation__target="a", preparation__more_targets=["b"])
    alone = OpenProject.of(to_project(study))
    scored = predict.score(alone, as_file(frame[["x"]].assign(id=0))).frame
    assert scored["prediction_a"].tolist() == frame["a"].tolist()
    assert scored["prediction_b"].tolist() == frame["b"].tolist()
    assert scored["probability_b_p"].tolist() == [1, 0, 0, 0] * 5
    assert b"prediction_a,prediction_b,rows," in exported(alone, "csv")


def test_each_of_several_targets_is_scored_on_the_rows_that_have_it():
    study = link.from_params({"example": "homes"})
    first, second = (target.name for target in study.model().schema.targets)
    frame = study.table().frame.head(40).copy()
    frame.loc[:4, second] = np.nan
    scored = score(study.model(), frame.to_csv(index=False))
    assert f"all of them, for {first}: " in scored.summary
    assert f"35 of them, for {second}: " in scored.summary
    assert f"Not scored: 5 rows with no {second}." in scored.notes
    alone = score(study.model(), frame.drop(columns=first).to_csv(index=False))
    assert alone.summary.count("Scored on") == 1
