import numpy as np
import pandas as pd
import pytest

from core.data.source import Source
from core.settings import Settings
from core.study.study import Study


@pytest.fixture
def study_of():
    """A study on a frame whose last column is the target."""

    def make(frame, changes=None):
        source = Source.from_bytes("table.parquet", frame.to_parquet())
        usual = {"preparation.target": frame.columns[-1], "folds": 3}
        return Study(source, Settings().set(usual | (changes or {})))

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
