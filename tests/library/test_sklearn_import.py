import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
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
    "selected": make_pipeline(
        usual(StandardScaler(), OneHotEncoder(handle_unknown="ignore")),
        VarianceThreshold(0.05),
        SelectKBest(k=5),
    ),
    "negative weights": ColumnTransformer(
        [
            ("kept", "passthrough", ["income"]),
            ("scaled", StandardScaler(), ["age"]),
            ("labels", OneHotEncoder(handle_unknown="ignore"), LABELS),
        ],
        transformer_weights={"kept": -2, "scaled": -0.5, "labels": -1},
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


def exported_answers(model, X):
    exec(model.export("python"), module := {})
    return list(map(module["predict"], X.to_dict("records")))


def plans(*blanks):
    """Simulated. Those who hold the first blank leave, and so do the old on plan B."""
    plan = pd.Series(["A", "B", "C", *blanks] * 30, dtype=object)
    X = pd.DataFrame({"plan": plan, "age": np.arange(len(plan)) % 47 + 20.0})
    left = (X.index % (3 + len(blanks)) == 3) | ((plan == "B") & (X.age > 40))
    return X, np.where(left, "yes", "no")


def encoded(encoder):
    steps = make_column_transformer((encoder, ["plan"]), remainder="passthrough")
    return make_pipeline(steps, DecisionTreeClassifier(random_state=0))


@pytest.mark.parametrize("blank", [None, np.nan, "", " "], ids=repr)
@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        make_pipeline(SimpleImputer(strategy="constant"), OneHotEncoder(handle_unknown="ignore")),
    ],
    ids=["one-hot", "ordinal", "imputed"],
)
def test_every_kind_of_blank_goes_where_the_pipeline_sends_it(encoder, blank):
    X, y = plans(blank)
    fitted, new = encoded(encoder).fit(X, y), plans(None, np.nan, "", " ", "Z")[0]
    for model in (from_sklearn(fitted), from_sklearn(fitted, X, y)):
        assert pickle.loads(pickle.dumps(model)).predict(new).tolist() == list(fitted.predict(new))
        assert model.explain(X)["prediction"].tolist() == y.tolist()
        assert exported_answers(model, X) == y.tolist()


def test_a_tree_on_a_sparse_matrix_is_imported_though_it_refuses_missing_numbers():
    X, y = plans(None)
    steps = make_column_transformer(
        (OneHotEncoder(), ["plan"]), remainder="passthrough", sparse_threshold=1
    )
    fitted = make_pipeline(steps, DecisionTreeClassifier()).fit(X, y)
    assert from_sklearn(fitted, X, y).predict(X).tolist() == y.tolist()


def test_the_rows_may_hold_text_that_the_pipeline_drops():
    X, y = plans(None)
    steps = make_column_transformer((OneHotEncoder(), ["plan"]), ("passthrough", ["age"]))
    fitted = make_pipeline(steps, DecisionTreeClassifier()).fit(X := X.assign(remark="none"), y)
    assert from_sklearn(fitted, X, y).study, "its rows should give the very same tree"


def test_none_in_an_array_stays_none():
    X, y = plans(None)
    X = X[["plan"]].to_numpy()
    fitted = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier())
    assert from_sklearn(fitted.fit(X, y), X, y).predict(X).tolist() == list(fitted.predict(X))


@pytest.mark.parametrize("other", [np.nan, ""], ids=repr)
def test_a_tree_that_tells_blanks_apart_is_refused(other):
    with pytest.raises(UserError, match="apart in plan"):
        from_sklearn(encoded(OneHotEncoder()).fit(*plans(None, other)))


def test_a_search_gives_its_best_tree():
    X, y = plans(None)
    depths = {"decisiontreeclassifier__max_depth": [1, 3]}
    outer = GridSearchCV(encoded(OneHotEncoder()), depths, cv=2)
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 3]}, cv=2)
    for fitted in (outer.fit(X, y), make_pipeline(outer.estimator[0], search).fit(X, y)):
        assert from_sklearn(fitted, X, y).predict(X).tolist() == list(fitted.predict(X))
    with pytest.raises(UserError, match="refit=True"):
        from_sklearn(outer.set_params(refit=False).__sklearn_clone__().fit(X, y))


@pytest.mark.filterwarnings("ignore:These rows do not give")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_target_encoder_becomes_sets_of_categories(n_classes):
    X, _, risk = loans(0)
    y = pd.qcut(risk, n_classes, ["low", "middle", "high"][:n_classes]).astype(str)
    steps = make_column_transformer((TargetEncoder(), LABELS), remainder="passthrough")
    fitted = make_pipeline(steps, DecisionTreeClassifier(max_depth=6)).fit(X, y)
    model, new = from_sklearn(fitted, X, y), loans(1)[0]
    new.loc[::7, "home"] = "castle"
    assert np.allclose(model.predict_proba(new), fitted.predict_proba(new))
    assert exported_answers(model, new) == list(fitted.predict(new))
    assert len(model.segments()) == model.n_leaves
    assert "CASE" in model.export("sql")


def test_a_tree_that_answers_otherwise_than_its_nodes_is_refused():
    class Capped(DecisionTreeRegressor):
        def predict(self, X):
            return np.minimum(super().predict(X), 98)

    X = np.arange(100.0)[:, None]
    with pytest.raises(UserError, match="synthetic rows would get another answer"):
        from_sklearn(Capped().fit(X, X[:, 0]))
