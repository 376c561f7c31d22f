"""What is left to do when a page fails unexpectedly."""

from streamlit.testing.v1 import AppTest

from pages.widgets import lessons, state

ENTRY = """
import app
try:
    app.main()
except ZeroDivisionError as error:
    app.server.on_error(error)
"""


def test_a_failure_before_the_sidebar_leaves_undo_and_save(monkeypatch):
    monkeypatch.setattr(lessons, "show", lambda _: 1 / (state.document().settings.leaves != 3))
    page = AppTest.from_string(ENTRY, default_timeout=180).run()
    page.session_state["workspace"].change({"leaves": 3})
    assert "could not draw" in page.run().error[0].value
    buttons = {button.label: button for button in page.button if not button.disabled}
    assert list(buttons) == ["Undo", "Save project"]
    assert not buttons["Undo"].click().run().error
    assert page.session_state["workspace"].study.settings.leaves is None
