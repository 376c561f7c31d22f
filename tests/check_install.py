"""Check the Treelens that is installed in this environment, from outside the checkout.

After `pip install WHEEL`, run `python -m tests.check_install` with that environment's Python.
"""

import json
import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.browser import ROOT, serving
from benchmarks.visitor import visiting

SITE = Path(sysconfig.get_path("purelib"))
TREELENS = str(Path(sysconfig.get_path("scripts")) / "treelens")
IRIS = SITE / "treelens/core/data/examples/iris.csv"
AS_A_LIBRARY = """
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
import treelens
from treelens.core import TreeClassifier

scores = cross_val_score(TreeClassifier(max_depth=3), *load_iris(return_X_y=True), n_jobs=2)
assert scores.mean() > 0.9
assert "setosa" in str(treelens.load("tree.json"))
"""


def check_files():
    [package] = distributions(name="treelens", path=[str(SITE)])
    files = [file for file in package.files if file.parts[0] != ".."]
    tops = {file.parts[0] for file in files}
    assert tops == {"treelens", f"treelens-{package.version}.dist-info"}, tops
    strays = [f for f in files if {"tests", "benchmarks"} & set(f.parts) or f.suffix == ".nbc"]
    assert not strays, strays
    needed = [
        file.relative_to(ROOT)
        for folder in (".streamlit", "core", "docs", "pages")
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    ]
    absent = [file for file in needed if not (SITE / "treelens" / file).is_file()]
    assert needed
    assert not absent, absent


def check_commands(folder):
    def output(*command):
        return subprocess.check_output(command, cwd=folder, text=True)

    assert json.loads(output(TREELENS, "inspect", IRIS, "--json"))["rows"] == 150
    aim = (IRIS, "--target", "species", "--json")
    assert json.loads(output(TREELENS, "fit", *aim, "--out", "tree.json"))["leaves"] >= 3
    assert json.loads(output(TREELENS, "compare", *aim))["verdict"]
    assert len(output(TREELENS, "predict", "tree.json", IRIS).splitlines()) == 151
    for name in ("rules", "sql", "python", "dot", "svg", "html"):
        assert "setosa" in output(TREELENS, "export", "tree.json", "--format", name), name
    output(sys.executable, "-c", AS_A_LIBRARY)


def check_pages(folder):
    with (
        serving(TREELENS, "--no-browser", "--port", "{port}", cwd=folder) as server,
        visiting(server.url) as visitor,
    ):
        for page in (
            "data",
            "inspect",
            "explore",
            "train",
            "segments",
            "compare",
            "predict",
            "share",
        ):
            visitor.open(page)
            titles = [element.heading.body for element in visitor.elements]
            assert page.title() in titles, page
            assert not visitor.errors, (page, visitor.errors)


if __name__ == "__main__":
    check_files()
    with tempfile.TemporaryDirectory() as elsewhere:
        check_commands(elsewhere)
        check_pages(elsewhere)
    print("The installed package has the right files, runs every command and serves every page.")
