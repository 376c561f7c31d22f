import json

import pytest
from click.testing import CliRunner
from sklearn.datasets import load_wine
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from core.cli import main

WINE = load_wine(as_frame=True)


@pytest.fixture
def run(tmp_path):
    WINE.frame.to_csv(tmp_path / "wine.csv", index=False)
    start = ["compare", str(tmp_path / "wine.csv"), "--target", "target", "--folds", "3"]
    return lambda *more: CliRunner().invoke(main, [*start, *more])


def test_json_holds_each_models_figures(run):
    result = run("--rivals", "kernel_svm", "-C", "0.1", "--fold-scores", "--json")
    report = json.loads(result.stdout)
    X, unseen, y, actual = train_test_split(
        WINE.data, WINE.target, test_size=0.3, random_state=0, stratify=WINE.target
    )
    predicted = make_pipeline(StandardScaler(), SVC(C=0.1)).fit(X, y).predict(unseen)
    tree, svm, baseline = report["models"]
    assert [m["name"] for m in report["models"]] == ["Your tree", "Kernel SVM", "Baseline"]
    assert svm["test"]["confusion"] == confusion_matrix(actual, predicted).tolist()
    assert report["notes"][-1].startswith("124 rows for training")
    assert tree["fit_seconds"] > 0
    assert len(svm["fold_scores"]) == 3
    assert baseline["tree_against_it"]["outcome"] == "better"
    assert "the kernel SVM" in report["verdict"]


def test_text_opens_with_the_verdict(run):
    lines = run("--rivals", "linear_svm").stdout.splitlines()
    assert "the linear SVM" in lines[0]
    assert "Predicting target, on 54 test rows:" in lines
    assert lines[-1].startswith("Note: 124 rows for training")
    assert any(line.startswith("Hinge loss") for line in lines)


@pytest.mark.parametrize("bad", [("--rivals", "oracle"), ("--C", "0"), ("--gamma", "nan")])
def test_a_bad_setting_is_one_line(run, bad):
    result = run(*bad)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"Error: Bad value for {bad[0]}: give")
    assert result.stderr.count("\n") == 1
