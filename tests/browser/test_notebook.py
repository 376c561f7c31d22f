"""The manual's notebook, in a real kernel, then saved as HTML and opened without a network."""

import re

import nbformat
from nbconvert import HTMLExporter
from nbconvert.preprocessors import ExecutePreprocessor
from playwright.sync_api import expect

import core
from benchmarks.browser import ROOT, settle

IN_A_CLONE = (
    f"import sys; sys.path.insert(0, {str(ROOT)!r}); import core; sys.modules['treelens'] = core"
)


def test_the_notebook_runs_and_its_trees_are_drawn_offline(new_page, tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "notebook.ipynb", 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(IN_A_CLONE))
    ExecutePreprocessor(timeout=300).preprocess(notebook, {"metadata": {"path": tmp_path}})
    (saved := tmp_path / "saved.html").write_text(
        HTMLExporter().from_notebook_node(notebook)[0], "utf-8"
    )
    page = new_page(offline=True)
    page.goto(saved.as_uri())
    expect(page.get_by_role("tree")).to_have_count(2)
    node = page.get_by_role("tree").first.get_by_role("treeitem").last
    node.click()
    expect(node).to_have_attribute("aria-selected", "true")


def test_a_model_opens_in_the_dashboard(new_page):
    model = core.fit(ROOT / "core" / "data" / "examples" / "iris.csv", "species", leaves=2)
    with model.open(browser=False) as dashboard:
        page = new_page()
        page.goto(dashboard.url.replace("/?", "/train?"))
        settle(page)
        expect(page.get_by_test_id("stSidebar")).to_contain_text("iris.csv")
        expect(page.get_by_role("slider").first).to_have_attribute(
            "aria-valuetext", re.compile("^2 leaves")
        )
