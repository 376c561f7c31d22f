from core.analysis.comparison.summary import ComparisonSummary
from core.study.document import OpenProject
from core.study.saving import to_project, with_table
from tests.fitted_trees import grown


def open_tab(test, name):
    test.session_state["share.tab"] = name
    test.run()
    assert not test.exception
    return test


def test_the_exports_check_themselves_and_an_example_has_a_link(open_page):
    test = open_page("share", example="heart")
    assert any("None holds any rows" in caption.value for caption in test.caption)
    checks = open_tab(test, "For machines").success
    assert ["303 of 303 match" in check.value for check in checks] == [True, True]
    assert "SELECT" in test.code[0].value
    assert "def predict(row)" in test.code[1].value
    assert test.button(key="share.pmml")
    test.number_input(key="setting:sharing.reasons").set_value(2).run()
    assert "def reason_codes(row)" in test.code[1].value
    assert open_tab(test, "Project").code[0].value.endswith("?example=heart&sharing.reasons=2")


def test_an_upload_is_told_that_a_link_does_not_carry_it(open_page, cases):
    test = open_page("share", grown(cases / "special_characters.csv"))
    assert "R&D <spend>" in open_tab(test, "For people").code[0].value
    assert "A link does not carry your table" in open_tab(test, "Project").info[0].value
    assert not test.code


def test_a_project_without_its_table_exports_but_claims_no_check(open_page, cases):
    test = open_page("share", OpenProject.of(to_project(grown(cases / "class_order.csv"))))
    test.text_input(key="setting:title").set_value("Sizes").run()
    assert "<h1>Sizes</h1>" in test.get("iframe")[0].proto.srcdoc
    assert open_tab(test, "For people").button(key="share.png")
    assert "Not checked" in open_tab(test, "For machines").info[0].value
    assert not test.success


def test_a_comparison_that_drops_out_of_the_report_is_announced(open_page, cases):
    workspace = grown(cases / "class_order.csv")
    project, summary = to_project(workspace), ComparisonSummary(verdict="A made-up verdict.")
    project = project.replace(evidence=project.evidence.replace(comparison=summary))
    reopened = with_table(project, workspace.source)
    test = open_page("share", reopened)
    assert "A made-up verdict." in test.get("iframe")[0].proto.srcdoc
    assert not test.warning
    test = open_page("share", reopened.with_settings(project.settings.set({"growth.max_depth": 1})))
    assert "A made-up verdict." not in test.get("iframe")[0].proto.srcdoc
    assert "leaves out your comparison" in test.warning[0].value


def test_the_smallest_group_stays_with_its_table(open_page, cases):
    test = open_page("share", grown(cases / "class_order.csv"))
    test.number_input[0].set_value(1).run()
    workspace = test.session_state["workspace"]
    assert to_project(workspace.study).settings.sharing.smallest_group == 1
    workspace.mark_downloaded(workspace.study)
    workspace.open(grown(cases / "class_weights.csv"))
    assert test.run().number_input[0].value == 5
