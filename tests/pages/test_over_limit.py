from dataclasses import replace

import numpy as np
import pandas as pd

from core.analysis.fitting import fit_tree
from core.data.source import Source
from core.errors import OverLimit
from core.runtime import limits
from core.settings import Settings
from core.study import link
from core.study.study import Study


def test_a_setting_that_takes_too_long_is_put_back(open_page, monkeypatch):
    def slow_unless_shallow(train, settings):
        if (settings.growth.max_depth or 99) > 4:
            raise OverLimit("Too long.")
        return fit_tree(train, settings)

    monkeypatch.setattr("core.study.study.fit_tree", slow_unless_shallow)
    page = open_page("train", link.from_params({"preparation.seed": "4321"}))
    assert "put back" in page.error[0].value
    manageable = page.session_state["workspace"].study.with_settings(
        page.session_state["workspace"].study.settings.set({"growth.max_depth": 2})
    )
    for workspace in (manageable, link.from_params({"preparation.seed": "4321"})):
        page.session_state["workspace"] = workspace
        page.run()
    assert page.session_state["workspace"].study.settings == manageable.settings
    assert page.select_slider


def test_a_tree_that_outgrows_a_visitors_memory_is_put_back(open_page, monkeypatch):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    monkeypatch.setattr(limits, "PUBLIC", replace(limits.PUBLIC, visitor_bytes=1 * limits.MB))
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(3_000, 2)), columns=["x", "y"])
    source = Source.from_bytes("noise.csv", noise.to_csv(index=False).encode())
    page = open_page("train", Study(source, Settings().set({"growth.max_depth": 3})))
    assert not page.error
    page.select_slider(key="train.growth.max_depth").set_value("none").run()
    assert "does not fit in the 1 MB" in page.error[0].value
    assert page.session_state["workspace"].study.settings.growth.max_depth == 3
