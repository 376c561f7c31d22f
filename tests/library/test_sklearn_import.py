import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from core import TreeRegressor, UserError, from_sklearn, load

NUMBERS, LABELS = ["income", "age"], ["home", "grade"]


def loans(seed, rows=300):
    """Simulated."""
    draw = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "home": draw.choice(["rents", "owns", "NA", "boat"], rows, p=[0.5, 0.3, 0.17, 0.03]),
            "income": draw.normal(50_000, 20_000, rows).round(2),
            "grade": draw.integers(1, 5, rows),
            "age": draw.integers(18, 80, rows) / 10,
        }
    )
    risk = (X.income < 45_000) + 1.0 * (X.home == "rents") + X.grade % 2 + draw.normal(0, 0.7, rows)
    for name in ("home", "income"):
        X.loc[draw.random(rows) < 0.1, name] = np.nan
    return X, pd.Series(np.where(risk > 1.5, "late", "paid"), name="outcome"), risk


def on_the_edges(model, X):
    """Rows whose numbers sit on each threshold, and on the floats beside it."""
    tree = model.fitted.model
    rows = [X]
    for node in np.flatnonzero(~tree.tree.is_leaf):
        split = tree.tree.split(node)
        column = tree.schema.columns[split.column]
        if column.continuous and np.isfinite(split.threshold):
            for toward in (-np.inf, split.threshold, np.inf):
                rows.append(
                    X.head(25).assign(**{column.name: np.nextafter(split.threshold, toward)})
                )
    return pd.concat(rows, ignore_index=True)


def usual(scaler, encoder, **imputing):
    return make_column_transformer(
        (make_pipeline(SimpleImputer(**imputing), scaler), NUMBERS),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encoder), LABELS),
    )


STEPS = {
    "standard": usual(StandardScaler(), OneHotEncoder(handle_unknown="ignore")),
    "flags": usual(
        RobustScaler(), OneHotEncoder(drop="first", handle_unknown="ignore"), add_indicator=True
    ),
    "rare": usual(
        MinMaxScaler(), OneHotEncoder(min_frequency=60, handle_unknown="infrequent_if_exist")
    ),
    "ordinal": make_column_transformer(
        (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), ["home"]),
        remainder="passthrough",
    ),
    "sparse": make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), [0, 2]), (SimpleImputer(), [1]), sparse_threshold=1
    ),
}


@pytest.mark.filterwarnings("ignore:Found unknown")
@pytest.mark.parametrize("steps", STEPS)
def test_a_pipeline_predicts_exactly_as_in_scikit_learn(steps):
    X, y, _ = loans(0)
    fitted = make_pipeline(STEPS[steps], DecisionTreeClassifier(max_depth=5, random_state=0)).fit(
        X, y
    )
    model = from_sklearn(fitted, X, y)
    new = on_the_edges(model, loans(1)[0])
    new.loc[::7, "home"] = "castle"
    assert np.array_equal(model.predict(new), fitted.predict(new))
    assert np.allclose(model.predict_proba(new[new.columns[::-1]]), fitted.predict_proba(new))
    assert model.study, "its rows should give the very same tree"
    assert "income" in str(model)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_bare_regression_tree_keeps_its_float32_thresholds(dtype):
    X, _, risk = loans(0)
    X = X[NUMBERS].astype(dtype)
    fitted = DecisionTreeRegressor(max_depth=6, random_state=0).fit(X.to_numpy(), risk)
    model = from_sklearn(fitted)
    new = on_the_edges(model, X.set_axis(["x0", "x1"], axis=1)).to_numpy()
    assert np.array_equal(model.predict(new), fitted.predict(new))


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, TreeRegressor])
@pytest.mark.parametrize("n_targets", [1, 2])
def test_a_poisson_tree_becomes_a_model_of_counts(kind, n_targets, tmp_path):
    X, _, risk = loans(0)
    X, exposure = X[NUMBERS], X.age.to_numpy()
    counts = np.random.default_rng(0).poisson(np.exp(risk - 2) * exposure, (n_targets, len(X)))
    fitted = kind(criterion="poisson", max_depth=4).fit(X, (counts / exposure).T, exposure)
    model = from_sklearn(fitted)
    new = on_the_edges(model, X)
    assert model.fitted.model.objective.task == "counts"
    assert np.array_equal(model.predict(new), fitted.predict(new))
    model.save(tmp_path / "claims.json")
    assert np.array_equal(load(tmp_path / "claims.json").predict(new), fitted.predict(new))


def test_a_poisson_tree_with_its_rows_is_a_study_of_counts():
    X, _, risk = loans(0)
    X, claims = X[NUMBERS], np.random.default_rng(0).poisson(np.exp(risk - 1))
    fitted = DecisionTreeRegressor(criterion="poisson", max_depth=3).fit(X, claims)
    tree = from_sklearn(fitted, X, claims).study.model().tree
    assert tree.criterion == "poisson"
    assert sorted(tree.impurity) == pytest.approx(sorted(fitted.tree_.impurity))


def test_class_weights_are_undone_to_give_real_counts():
    X, y, _ = loans(0)
    fitted = DecisionTreeClassifier(max_depth=3, class_weight={"late": 3.3, "paid": 1}).fit(
        X[NUMBERS], y
    )
    tree = from_sklearn(fitted).fitted.model.tree
    expected = pd.crosstab(fitted.apply(X[NUMBERS]), y).to_numpy().tolist()
    assert sorted(tree.counts[tree.leaves].tolist()) == sorted(expected)


def test_other_rows_do_not_change_its_predictions():
    X, y, _ = loans(0)
    fitted = DecisionTreeClassifier(max_depth=4).fit(X[NUMBERS], y == "late", sample_weight=X.age)
    other, labels, _ = loans(1)
    with pytest.warns(UserWarning, match="do not give the tree"):
        model = from_sklearn(fitted, other[NUMBERS], labels == "late")
    assert model.predict(X).tolist() == fitted.predict(X[NUMBERS]).tolist()


def test_several_targets_come_across():
    X, y, _ = loans(0)
    ys = np.column_stack([y == "late", X.grade])
    fitted = DecisionTreeClassifier(max_depth=3).fit(X[NUMBERS], ys)
    assert np.array_equal(from_sklearn(fitted).predict(X), fitted.predict(X[NUMBERS]))


@pytest.mark.parametrize(
    ("fitted", "named"),
    [
        (make_pipeline(PCA(1), DecisionTreeClassifier()), "PCA"),
        (RandomForestClassifier(2), "RandomForestClassifier"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(fitted, named):
    X, y, _ = loans(0)
    with pytest.raises(UserError, match=named):
        from_sklearn(fitted.fit(X[["age", "grade"]], y))


def test_it_opens_no_pickle():
    with pytest.raises(UserError, match="never opens a pickle"):
        from_sklearn("model.pkl")


@pytest.mark.parametrize("alpha", [0.01, 99], ids=["tree", "one leaf"])
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame], ids=["array", "frame"])
def test_every_member_takes_the_rows_as_the_estimator_does(form, alpha):
    X, _, risk = loans(0)
    X = form(X[NUMBERS])
    fitted = DecisionTreeRegressor(ccp_alpha=alpha, random_state=0).fit(X, risk)
    model, expected = from_sklearn(fitted, X, risk), fitted.predict(X).tolist()
    assert model.predict(X).tolist() == expected
    assert pickle.loads(pickle.dumps(model)).predict(X).tolist() == expected
    assert model.explain(X)["prediction"].tolist() == pytest.approx(expected)
    assert model.check(X)["rows"] == len(X)


@pytest.mark.parametrize("labels", [("9", "10"), ("NA", "None"), (" <=50K", " >50K")])
def test_its_rows_are_taken_whatever_their_labels_look_like(labels):
    X = pd.DataFrame(
        {"grade": [" A", " B", " Cat", " cat"] * 20, "flag": [True] * 8 + [False] * 72}
    )
    y = np.where(X.grade.isin([" A", " cat"]) ^ X.flag, *labels)
    steps = make_column_transformer((OneHotEncoder(), ["grade"]), remainder="passthrough")
    model = from_sklearn(make_pipeline(steps, DecisionTreeClassifier()).fit(X, y), X, y)
    assert model.study, "its rows should give the very same tree"
    assert model.predict(X).tolist() == y.tolist()
    exec(model.export("python"), module := {})
    assert list(map(module["predict"], X.to_dict("records"))) == list(map(str.strip, y))


def test_labels_that_exports_cannot_tell_apart_are_named():
    X = pd.DataFrame({"grade": ["a", "a "] * 5})
    fitted = make_pipeline(OneHotEncoder(), DecisionTreeClassifier()).fit(X, [0, 1] * 5)
    with pytest.warns(UserWarning, match="grade has labels that differ only in the spaces"):
        assert from_sklearn(fitted).predict(X).tolist() == [0, 1] * 5


def test_dummy_columns_are_read_from_a_file_by_the_saved_model(tmp_path):
    X, y, _ = loans(0)
    X = pd.get_dummies(X[["home", "age"]])
    fitted = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y)
    from_sklearn(fitted).save(tmp_path / "tree.json")
    X.to_csv(tmp_path / "new.csv", index=False)
    for table in (X, tmp_path / "new.csv"):
        assert load(tmp_path / "tree.json").predict(table).tolist() == fitted.predict(X).tolist()


@pytest.mark.parametrize("levels", [np.float32([0.1, 0.2, 0.3]), np.array([2e-7, 1e-5, 1e16])])
def test_floats_that_are_encoded_as_categories_keep_their_branches(levels):
    X, y = pd.DataFrame({"dose": np.tile(levels, 20)}), np.tile([0, 1, 2], 20)
    fitted = make_pipeline(OneHotEncoder(), DecisionTreeClassifier()).fit(X, y)
    for model in (from_sklearn(fitted), from_sklearn(fitted, X, y)):
        assert model.predict(X).tolist() == y.tolist()
        assert model.explain(X)["prediction"].astype(int).tolist() == y.tolist()
