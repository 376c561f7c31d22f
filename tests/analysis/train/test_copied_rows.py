from dataclasses import replace

import numpy as np
import pytest

from core.analysis.metrics import evaluate_model, evaluate_tally
from core.analysis.segments import leaf_table
from core.analysis.tally import Routed, Tally
from core.settings import Settings


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_copying_the_rows_ten_times_narrows_no_interval(simulated, fitted, n_classes):
    rows = simulated(n_classes)
    fit = fitted(rows, max_depth=2, min_samples_leaf=10)
    model, originals = fit.model(Settings(alpha=0.0)), np.tile(np.arange(len(rows)), 10)
    copied = replace(rows.take(originals), groups=originals)
    tally = Routed.of(fit.path, copied).tally(0, model.tree)

    before, after = evaluate_model(model, rows).intervals, evaluate_tally(model, tally).intervals
    assert before.keys() == after.keys()
    np.testing.assert_allclose(list(after.values()), list(before.values()))
    once, tenfold = (leaf_table(model, t).leaves for t in (Tally.of(model.tree, rows), tally))
    assert [leaf.low for leaf in tenfold] == pytest.approx([leaf.low for leaf in once])
    assert [leaf.test_rows for leaf in tenfold] == [10 * leaf.test_rows for leaf in once]
