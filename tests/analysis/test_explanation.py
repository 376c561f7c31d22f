import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.counterfactual import leaf_of, smallest_changes
from core.analysis.typical_values import Typical
from core.data.schema import UNSEEN
from core.data.source import Source
from core.present.predict import change_in_words, support
from core.settings import Settings
from core.study import link
from core.study.study import Study

WHOLE = {"preparation.test_size": 0, "growth.min_samples_leaf": 1, "alpha": 0, "folds": 2}


def grown(frame, **changes):
    source = Source.from_bytes("table.csv", frame.to_csv(index=False).encode())
    return Study(source, Settings().set(WHOLE | changes))


def test_iris_is_explained_with_the_textbook_counts():
    workspace = link.from_params({"example": "iris"})
    model, case = workspace.model(), np.array([4.5, 1.3])
    assert "Of 54 training rows like this case, 49 (90.7%)" in support(model, leaf_of(model, case))

    # 0.45 cm of width is 0.59 standard deviations; 2.05 cm of length is 1.17.
    (change,) = smallest_changes(model, case, workspace.typical())
    assert [move.value for move in change.moves] == [1.8]
    said = change_in_words(model, case, change)
    assert said == "If petal_width > 1.75 (now 1.3), it would be virginica."
    assert change.size == pytest.approx(0.45 / 0.7597, abs=1e-3)


def test_a_weighted_leaf_shows_real_rows_and_says_what_is_weighted(cases):
    workspace = grown(
        pd.read_csv(cases / "class_weights.csv"), **{"growth.class_weight": "balanced"}
    )
    model = workspace.model()
    leaf = next(n for n in model.tree.leaves if sorted(model.tree.counts[n]) == [2, 3])
    assert "Of 5 training rows like this case, 2 (40%)" in support(model, leaf)
    assert "Weighted by class, that is 85.7%" in support(model, leaf)


def test_nothing_alters_a_tree_of_one_leaf():
    model = grown(pd.DataFrame({"x": [1, 2, 4, 3], "y": list("abab")}), alpha=9).model().narrowed
    assert smallest_changes(model, np.array([]), {}) == []


def test_regression_offers_the_nearest_rise_and_fall():
    workspace = grown(pd.DataFrame({"x": [1, 1, 4, 4, 9, 9], "y": [0.5, 0.5, 2.5, 2.5, 7.5, 7.5]}))
    changes = smallest_changes(workspace.model(), np.array([4.0]), workspace.typical())
    assert [change.moves[0].value for change in changes] == [7, 2]


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from(["keep", "impute"]), st.data())
def test_no_case_on_a_fine_grid_is_nearer(seed, missing, data):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": random.choice([0, 1, 2, 5, np.nan], 40),
            "b": random.choice([0.5, 1.5, 3.0], 40),
            "c": random.choice(["p", "q", "r", None], 40),
            "y": random.choice(list("xxxyz"), 40),
        }
    )
    model = grown(frame, **{"preparation.missing": missing, "growth.max_depth": 4}).model()
    typical = {"a": Typical(spread=2.0), "b": Typical(spread=0.7), "c": Typical()}
    cuts = np.arange(-0.25, 5.5, 0.25)
    numbers = [*cuts, *np.nextafter(cuts, 9), np.nan]
    grid = np.array(list(itertools.product(numbers, numbers, [0, 1, 2, UNSEEN, np.nan])))
    case = grid[data.draw(st.integers(0, len(grid) - 1))]

    differs = (grid != case) & ~(np.isnan(grid) & np.isnan(case))
    sizes = np.nan_to_num(np.abs(grid - case) / [2.0, 0.7, np.nan], nan=1.0) * differs
    fills = [np.nan if c.fill is None else c.fill for c in model.schema.columns]
    outcome = model.outcomes[leaf_of(model, case)]
    other = model.predict(np.where(np.isnan(grid), fills, grid)) != outcome
    reached = model.tree.apply(np.where(np.isnan(grid), fills, grid))
    for blank, was in zip(np.isnan(grid).T, case, strict=True):
        other &= np.isnan(was) | ~blank | ~np.isin(reached, reached[~blank])
    fixed = data.draw(st.sampled_from([(), ("a",), ("c",), ("b", "c")]))
    other &= ~differs[:, ["abc".index(name) for name in fixed]].any(axis=1)
    nearest = min(zip(differs[other].sum(1), sizes[other].sum(1), strict=True), default=None)

    changes = smallest_changes(model, case, typical, fixed)
    assert len(changes) == (nearest is not None)
    for change in changes:
        assert len(change.moves) == nearest[0]
        assert math.isclose(change.size, nearest[1], abs_tol=1e-9)
        moved = case.copy()
        for move in change.moves:
            moved[move.column] = move.value
        assert leaf_of(model, moved) == change.leaf
        assert model.outcomes[change.leaf] != outcome
