from streamlit.testing.v1 import AppTest


def page():
    import streamlit as st

    from core.errors import OverLimit, UserError
    from core.runtime.jobs import Cancelled
    from pages.widgets import work

    tries, key = st.session_state.setdefault("tries", []), st.session_state["key"]
    failures = {"slow": OverLimit("Too slow."), "bad": UserError("Bad."), "lost": Cancelled()}

    def attempt():
        tries.append(key)
        if tries.count(key) == 1:
            raise failures[key]
        return "Done."

    try:
        st.text(work.run("Working", "fit", key, attempt))
    except UserError as error:
        st.text(str(error))


def answers(*keys):
    test = AppTest.from_function(page, default_timeout=120)
    for key in keys:
        test.session_state["key"] = key
        yield test.run().text[0].value


def test_work_that_ran_out_of_time_is_not_repeated_until_something_changes():
    assert list(answers("slow", "slow", "bad", "bad")) == [
        "Too slow.",
        "Too slow.",
        "Bad.",
        "Done.",
    ]


def test_work_that_was_cancelled_while_still_wanted_starts_again():
    assert list(answers("lost")) == ["Done."]
