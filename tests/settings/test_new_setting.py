"""A new setting takes its declaration, and one line on a page."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# In a process of its own, where the field can be added before anything else is imported.
PROGRAM = """
import json, pydoc, sys
from core.declaration import setting
from core.tree import growth

class Growth(growth.Growth):
    patience: int = setting(3, "Patience", "Levels to wait for a gain.", ge=1, le=9)

growth.Growth = Growth

import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import core
from core.cli import main
from core.study.link import from_params, to_params
from core.study.workspace import Workspace

IRIS, saved = "core/data/examples/iris.csv", sys.argv[1]

def command(*flags):
    return " ".join(CliRunner().invoke(main, ["fit", IRIS, "--folds=2", *flags]).output.split())

def saved_value():
    with open(saved, encoding="utf-8") as file:
        return json.load(file)["settings"]["growth"]["patience"]

assert "--patience N Levels to wait for a gain. [default: 3]" in command("--help")
assert "Bad value for --patience: give a whole number from 1 to 9." in command("--patience=0")
command("--patience=4", "--out", saved)
assert saved_value() == 4

entry = "patience : a whole number from 1 to 9; default 3 Levels to wait for a gain."
assert entry in " ".join(pydoc.plain(pydoc.render_doc(core.fit)).split())
with pytest.raises(core.UserError, match="Bad value for patience: give a whole number"):
    core.fit(IRIS, patience=10)
core.fit(IRIS, patience=5, folds=2).save(saved)
assert saved_value() == 5
assert core.TreeClassifier().fit([[0], [1]], [0, 1]).get_n_leaves() == 2

page = AppTest.from_string('''
import streamlit as st
from pages.widgets.setting import setting_widget

st.session_state["workspace"].apply_requests()
setting_widget("growth.patience")
''', default_timeout=180)
page.session_state["workspace"] = workspace = Workspace(from_params({"example": "iris"}))
(box,) = page.run().number_input
assert (box.label, box.help, box.value) == ("Patience", "Levels to wait for a gain.", 3)
assert box.set_value(6).run().number_input[0].value == 6
assert page.number_input[0].set_value(10).run().number_input[0].value == 6
assert str(workspace.refusal.error) == "Patience takes a whole number from 1 to 9."
assert to_params(workspace.study)["growth.patience"] == "6"
"""


def test_a_declaration_gives_a_flag_a_keyword_a_widget_and_a_link(tmp_path):
    program = [sys.executable, "-c", PROGRAM, str(tmp_path / "project.json")]
    done = subprocess.run(program, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
