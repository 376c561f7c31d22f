from core import link
from core.analysis.fitting import fit_tree
from core.jobs import OutOfTime


def test_a_setting_that_takes_too_long_is_put_back(open_page, monkeypatch):
    def slow_unless_shallow(train, settings):
        if (settings.growth.max_depth or 99) > 4:
            raise OutOfTime("Too long.")
        return fit_tree(train, settings)

    monkeypatch.setattr("core.workspace.fit_tree", slow_unless_shallow)
    page = open_page("train", link.from_params({"preparation.seed": "4321"}))
    assert "put back" in page.error[0].value
    manageable = page.session_state["workspace"].with_settings(
        page.session_state["workspace"].settings.set({"growth.max_depth": 2})
    )
    for workspace in (manageable, link.from_params({"preparation.seed": "4321"})):
        page.session_state["workspace"] = workspace
        page.run()
    assert page.session_state["workspace"].settings == manageable.settings
    assert page.select_slider
