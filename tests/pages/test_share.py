from core.workspace_file import to_project, without_table
from tests.handovers import grown


def open_tab(test, name):
    test.session_state["share.tab"] = name
    test.run()
    assert not test.exception
    return test


def test_the_exports_check_themselves_and_an_example_has_a_link(open_page):
    test = open_page("share", example="heart")
    assert any("holds no rows" in caption.value for caption in test.caption)
    for tab, code in (("SQL", "SELECT"), ("Python", "def predict(row)")):
        assert "303 of 303 match" in open_tab(test, tab).success[0].value
        assert code in test.code[0].value
    assert open_tab(test, "Project and link").code[0].value.endswith("?example=heart")


def test_an_upload_is_told_that_a_link_does_not_carry_it(open_page, cases):
    test = open_page("share", grown(cases / "special_characters.csv"))
    assert "R&D <spend>" in open_tab(test, "Rules").code[0].value
    assert "A link does not carry your table" in open_tab(test, "Project and link").info[0].value
    assert not test.code


def test_a_project_without_its_table_exports_but_claims_no_check(open_page, cases):
    test = open_page("share", without_table(to_project(grown(cases / "class_order.csv"))))
    test.text_input(key="setting:title").set_value("Sizes").run()
    assert "<h1>Sizes</h1>" in test.get("iframe")[0].proto.srcdoc
    assert open_tab(test, "Picture").get("download_button")
    assert "Not checked" in open_tab(test, "SQL").info[0].value
    assert not test.success
