import pytest
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from core.study.workspace import Workspace
from pages.widgets import work

ENTRY = "import app\napp.main()"


@pytest.fixture
def open_page():
    """`open_page("train", example="golf")` or `open_page("train", workspace)` runs the app."""

    def run(page, workspace=None, **params):
        test = AppTest.from_string(ENTRY, default_timeout=180)
        test.query_params.update(params)
        if workspace is not None:
            test.session_state["workspace"] = Workspace(workspace, work.run)
        test._page_hash = calc_hash(page)
        test.run()
        assert not test.exception, test.exception[0].stack_trace
        return test

    return run
