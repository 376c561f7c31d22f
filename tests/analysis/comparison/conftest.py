import numpy as np
import pandas as pd
import pytest

from core.analysis.comparison.comparison import Comparison
from core.data.source import Source
from core.settings import Settings
from core.study.study import Study


@pytest.fixture
def workspace_of():
    """A workspace on a frame whose last column is the target."""

    def make(frame, changes=None):
        source = Source.from_bytes("table.parquet", frame.to_parquet())
        usual = {"preparation.target": frame.columns[-1], "folds": 3}
        return Study(source, Settings().set(usual | (changes or {})))

    return make


@pytest.fixture
def contest():
    """A comparison that remembers as the page does, and lists the steps that really ran."""

    def make(workspace, changes=None):
        workspace, ran = workspace.with_settings(workspace.settings.set(changes or {})), []

        def compute(label, slot, key, function):
            if not workspace.memo.has(slot, key):
                ran.append(slot)
            return workspace.memo.get(slot, key, function)

        comparison = Comparison(workspace, compute)
        comparison.ran = ran
        return comparison

    return make


@pytest.fixture
def simulated():
    """Three numbers in very different units, and a target that is a noisy slant through two."""

    def make(classes=2, rows=240):
        random = np.random.default_rng(0)
        a, b, noise, blur = random.normal(size=(4, rows))
        signal = a + b + 0.4 * blur
        cuts = np.quantile(signal, np.arange(1, classes) / max(classes, 1))
        target = [f"c{k:02}" for k in np.searchsorted(cuts, signal)] if classes else 1e6 * signal
        return pd.DataFrame({"a": a, "b": b, "noise": 1e4 * noise, "target": target})

    return make
