"""Counts with an exposure, on Data, Inspect and Explore."""


def target_of(app):
    return app.session_state["workspace"].study.prepared().schema.target


def on_tab(app, key, name):
    app.session_state[key] = name
    app.run()
    assert not app.exception, app.exception[0].stack_trace


def test_data_offers_the_tasks_and_undo_brings_the_exposure_back(open_page):
    app = open_page("data", example="claims")
    on_tab(app, "data.tab", "Target")
    task = next(radio for radio in app.radio if radio.label == "Task")
    assert task.value == "counts"
    assert "How often?" in task.proto.captions
    task.set_value("regression").run()
    assert (target_of(app).task, target_of(app).auxiliary) == ("regression", {})
    next(button for button in app.button if button.label.startswith("Undo")).click().run()
    assert target_of(app).task == "counts"
    assert target_of(app).auxiliary["exposure"].name == "years_insured"
