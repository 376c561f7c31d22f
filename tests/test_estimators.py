import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from core import TreeClassifier, TreeRegressor


def inapplicable_checks(estimator):
    if estimator.criterion != "poisson":
        return {}
    return {"check_regressor_multioutput": "It gives a negative y whatever the tags say."}


@parametrize_with_checks(
    [TreeClassifier(), TreeRegressor(), TreeRegressor(criterion="poisson")],
    expected_failed_checks=inapplicable_checks,
)
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


def table(n_classes, rows=1500, gaps=0.0, seed=0):
    """Float32 values, which scikit-learn can hold, and weights that leave no two gains tied."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 5)).astype(np.float32)
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=rows)
    if n_classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes))
    X[random.random(X.shape) < gaps] = np.nan
    # Binary fractions add exactly; otherwise scikit-learn's rounding splits pure nodes.
    return X, y, random.integers(2**11, 2**13, rows) / 2**12


def rivals(n_classes, **parameters):
    if n_classes:
        return TreeClassifier(**parameters), DecisionTreeClassifier(**parameters, random_state=0)
    return TreeRegressor(**parameters), DecisionTreeRegressor(**parameters, random_state=0)


def assert_same_leaves(ours, theirs, X):
    pairs = set(zip(ours.apply(X), theirs.apply(X), strict=True))
    assert len(pairs) == ours.get_n_leaves() == theirs.get_n_leaves() > 2


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("gaps", [0.0, 0.2])
@pytest.mark.parametrize(
    "parameters",
    [
        {"max_depth": 4},
        {"min_samples_leaf": 12},
        {"min_samples_leaf": 0.03},
        {"min_samples_split": 150},
        {"min_weight_fraction_leaf": 0.02},
        {"max_leaf_nodes": 17},
        {"min_impurity_decrease": 0.003},
        {"ccp_alpha": 0.003, "min_samples_leaf": 5},
    ],
    ids=str,
)
def test_the_tree_is_scikit_learns(n_classes, gaps, parameters):
    X, y, weight = table(n_classes, gaps=gaps)
    ours, theirs = (model.fit(X, y, weight) for model in rivals(n_classes, **parameters))
    assert_same_leaves(ours, theirs, X)
    assert ours.get_depth() == theirs.get_depth()
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0, 1: 0.5}], ids=str)
@pytest.mark.parametrize("criterion", ["gini", "entropy", "log_loss"])
def test_weights_probabilities_and_importances_are_scikit_learns(criterion, class_weight):
    X, y, weight = table(3, rows=40_000)
    y[::3] = 0
    weight[::7] = 0
    models = rivals(3, criterion=criterion, class_weight=class_weight, max_depth=4)
    ours, theirs = (model.fit(X, y, weight) for model in models)
    kept = X[weight > 0]
    np.testing.assert_allclose(ours.predict_proba(kept), theirs.predict_proba(kept), atol=1e-12)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_the_pruning_path_is_scikit_learns(n_classes):
    X, y, weight = table(n_classes)
    models = rivals(n_classes, min_samples_leaf=10)
    ours, theirs = (model.cost_complexity_pruning_path(X, y, weight) for model in models)
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, rtol=1e-6)
    np.testing.assert_allclose(ours.impurities, theirs.impurities)


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("gaps", [0.0, 0.2])
@pytest.mark.parametrize("signs", [[1, 0, 0, 0, 0], [1, -1, 1, 0, 0], [-1, 1, 0, 0, -1]], ids=str)
@pytest.mark.parametrize("parameters", [{}, {"ccp_alpha": 0.002}, {"max_leaf_nodes": 20}], ids=str)
def test_a_monotone_tree_is_scikit_learns(n_classes, gaps, signs, parameters):
    X, y, weight = table(n_classes, gaps=gaps)
    models = rivals(n_classes, monotonic_cst=signs, min_samples_leaf=15, **parameters)
    ours, theirs = (model.fit(X, y, weight) for model in models)
    assert_same_leaves(ours, theirs, X)
    answers = "predict_proba" if n_classes else "predict"
    np.testing.assert_allclose(getattr(ours, answers)(X), getattr(theirs, answers)(X), atol=1e-12)


@pytest.mark.parametrize(
    ("n_classes", "parameters"),
    [
        (0, {"max_depth": 5}),
        (0, {"ccp_alpha": 0.02}),
        (0, {"min_impurity_decrease": 0.02}),
        (3, {"max_leaf_nodes": 25}),
        (3, {"criterion": "entropy", "class_weight": "balanced"}),
        (2, {"class_weight": [{0: 1, 1: 3}, {0: 2, 1: 1}, {0: 1, 1: 1}]}),
    ],
    ids=str,
)
def test_the_tree_of_several_targets_is_scikit_learns(n_classes, parameters):
    X, y, weight = table(n_classes, gaps=0.1)
    noisy = np.nan_to_num(X[:, 3:]) + np.random.default_rng(1).normal(size=(len(y), 2))
    Y = np.column_stack([y, noisy > 0.5 if n_classes else noisy * [3, 0.5]])
    models = rivals(n_classes, min_samples_leaf=12, **parameters)
    ours, theirs = (model.fit(X, Y, weight) for model in models)
    assert_same_leaves(ours, theirs, X)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    if n_classes:
        np.testing.assert_allclose(*(np.hstack(model.predict_proba(X)) for model in models))


def claims(n_targets=1, missing=0.0):
    """Simulated rates, most of them zero, and their exposures."""
    X, signal, exposure = table(0, gaps=missing)
    expected = exposure[:, None] * np.exp(signal[:, None] / [2, -3][:n_targets] - 1)
    return X, (np.random.default_rng(0).poisson(expected) / exposure[:, None]).squeeze(), exposure


@pytest.mark.parametrize("missing", [0.0, 0.2])
@pytest.mark.parametrize(
    ("n_targets", "parameters"),
    [
        (1, {"max_depth": 4}),
        (1, {"min_samples_leaf": 12}),
        (1, {"min_weight_fraction_leaf": 0.02}),
        (1, {"max_leaf_nodes": 17}),
        (1, {"min_impurity_decrease": 0.004}),
        (1, {"ccp_alpha": 0.003}),
        (1, {"monotonic_cst": [1, -1, 0, 0, 0], "min_samples_leaf": 15}),
        (2, {"min_samples_leaf": 12}),
    ],
    ids=str,
)
def test_the_poisson_tree_is_scikit_learns(n_targets, parameters, missing):
    X, y, exposure = claims(n_targets, missing)
    exposure[::9] = 0
    # One extreme row can be cut off by any of several columns, which would be a tie.
    models = rivals(0, criterion="poisson", **{"min_samples_leaf": 5} | parameters)
    ours, theirs = (model.fit(X, y, exposure) for model in models)
    X = X[exposure > 0]
    assert_same_leaves(ours, theirs, X)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)


def test_the_poisson_pruning_path_is_scikit_learns():
    models = rivals(0, criterion="poisson", min_samples_leaf=10)
    ours, theirs = (model.cost_complexity_pruning_path(*claims()) for model in models)
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, rtol=1e-6)
    np.testing.assert_allclose(ours.impurities, theirs.impurities)


@pytest.mark.parametrize("y", [[1, -1, 2], [0, 0, 0]], ids=["negative", "no events"])
def test_poisson_refuses_what_scikit_learn_does_in_its_words(y):
    messages = []
    for model in rivals(0, criterion="poisson"):
        with pytest.raises(ValueError, match="Poisson regression") as error:
            model.fit([[1], [2], [3]], y)
        messages.append(str(error.value))
    assert messages[0] == messages[1]


def test_decision_paths_pass_through_the_nodes_that_scikit_learns_do():
    X, y, weight = table(2, rows=200)
    ours, theirs = (
        model.fit(X, y, weight).decision_path(X).toarray() for model in rivals(2, max_depth=3)
    )
    assert sorted(ours.T.tolist()) == sorted(theirs.T.tolist())


def test_a_gap_unknown_in_training_goes_as_in_scikit_learn():
    X, y, weight = table(2)
    ours, theirs = (model.fit(X, y, weight) for model in rivals(2, max_depth=3))
    X[np.arange(len(X)), np.arange(len(X)) % 5] = np.nan
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize("parameters", [{"splitter": "random"}, {"max_features": 1}], ids=str)
def test_random_trees_follow_their_seed_and_still_fit_every_row(parameters):
    X, y, _ = table(2, rows=300, gaps=0.1)
    X[:, 3] = 1.0
    first, again, other = (
        TreeClassifier(random_state=seed, **parameters).fit(X, y) for seed in (1, 1, 2)
    )
    assert (first.apply(X) == again.apply(X)).all()
    assert (first.apply(X) != other.apply(X)).any()
    assert first.score(X, y) == 1


def test_max_features_gives_each_column_its_share_of_roots():
    X, y, _ = table(2, rows=200)
    stump = TreeClassifier(max_depth=1, max_features="sqrt")
    roots = [stump.set_params(random_state=n).fit(X, y).tree_.split(0).column for n in range(300)]
    # The best of five columns is among two drawn in 2 cases of 5.
    assert np.mean(np.array(roots) == 0) == pytest.approx(0.4, abs=0.08)


def test_a_frame_with_categories_dates_and_gaps():
    frame = pd.DataFrame(
        {
            "colour": ["red", "blue", "green", None, "red", "blue", "green", "blue"],
            "day": pd.to_datetime(["2024-01-01"] * 6 + ["2024-03-01"] * 2, utc=True),
            "size": pd.array([1, 1, None, 1, 1, 1, None, 1], dtype="Int64"),
        }
    )
    y = ["a", "b", "a", "b", "a", "b", "c", "c"]
    model = TreeClassifier().fit(frame, y)
    assert list(model.predict(frame)) == y
    assert list(clone(model).fit(frame.astype({"colour": "category"}), y).predict(frame)) == y
    assert list(model.predict(frame.iloc[[1]])) == ["b"]
    assert list(model.predict(frame[["day", "colour", "size"]])) == y


def test_an_arrow_table_and_an_ordered_category_keep_their_meaning():
    size = pd.Categorical(list("SMLSML"), list("SML"), ordered=True)
    frame, y = pd.DataFrame({"size": size, "shop": list("aaaaab")}), [1, 0, 1, 1, 0, 1]
    for rows in (frame, pa.table(frame)):
        model = TreeClassifier().fit(rows, y)
        assert list(model.predict(rows)) == y
        assert model.tree_.split(0).branches == (0, 1, 1)


def test_an_unseen_category_follows_the_most_rows():
    frame = pd.DataFrame({"colour": ["red"] * 2 + ["blue"] * 5 + [None] * 9})
    model = TreeClassifier().fit(frame, ["few"] * 2 + ["many"] * 5 + ["gap"] * 9)
    assert list(model.predict(pd.DataFrame({"colour": ["pink", None]}))) == ["many", "gap"]


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_depth": 0},
        {"criterion": "x"},
        {"ccp_alpha": -1},
        {"min_samples_leaf": 1.5},
        {"monotonic_cst": [2]},
        {"monotonic_cst": {"age": 1}},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        TreeClassifier(**parameters).fit([[0], [1]], [0, 1])


def test_a_frames_columns_are_found_by_name():
    X = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    fitted = TreeClassifier().fit(X, [0, 0, 1, 1])
    assert fitted.predict(X.assign(c=5)[["c", "b", "a"]]).tolist() == [0, 0, 1, 1]
    with pytest.raises(ValueError, match="no column named a"):
        fitted.predict(X[["b"]])


def test_a_sparse_matrix_gives_the_dense_ones_tree():
    X, y = np.eye(6)[np.arange(60) % 6], np.arange(60) % 3
    fitted = TreeClassifier().fit(csr_array(X), y)
    assert str(fitted.model_) == str(TreeClassifier().fit(X, y).model_)
    assert fitted.predict(csr_array(X)).tolist() == y.tolist()
    with pytest.raises(ValueError, match="at most 100,000,000"):
        TreeClassifier().fit(csr_array((60, 2_000_000)), y)


@pytest.mark.parametrize("weights", [{"1": 5, "2": 1}, {1: 5, 2: 1}, {"1": 5}])
def test_class_weights_name_classes_that_are_digits(weights):
    fitted = TreeClassifier(class_weight=weights).fit(np.zeros((4, 1)), ["1", "2", "2", "2"])
    assert fitted.predict_proba([[0]]).tolist() == [[5 / 8, 3 / 8]]
