"""The report, the workbook, the slides and the check's report, for each kind of question."""

import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from core.cli import main
from core.errors import UserError
from core.export.report_content import ReportContent
from core.library.model import fit
from tests.export.test_report import prose
from tests.export.test_slides import all_text
from tests.fitted_trees import embedded

QUESTIONS = {
    "classes": ({"target": "left"}, r"left: (yes|no)"),
    "chaid": ({"target": "left", "method": "chaid"}, r"left: (yes|no)"),
    "number": ({"target": "spend"}, r"spend: [\d.]+"),
    "ordinal": ({"target": "stars", "task": "ordinal"}, r"stars: mean rank [\d.]+"),
    "counts": ({"target": "calls", "exposure": "years"}, r"calls for one unit of years: [\d.]+"),
    "survival": ({"target": "months", "event": "ended"}, r"risk of ended = 1 by months \d+: \S+%"),
    "uplift": (
        {"target": "bought", "treatment": "arm", "control": "none"},
        r"effect of “offer” on bought = 1: \S+ pts",
    ),
}


def customers(options, seed=0, rows=900):
    """Simulated. The plan drives every outcome. Only the question's own columns are kept."""
    random = np.random.default_rng(seed)
    level, is_treated = random.integers(0, 3, rows), random.random(rows) < 0.5
    years, months = random.uniform(0.5, 2, rows), random.exponential(40 / 3.0**level)
    columns = {
        "plan": np.array(["basic", "plus", "top"])[level],
        "left": np.where(random.random(rows) < 0.1 + 0.35 * level, "yes", "no"),
        "spend": random.normal(10 + 5 * level).round(2),
        "stars": 1 + level + random.integers(0, 2, rows),
        "years": years,
        "calls": random.poisson(years * (1 + 2 * level)),
        "months": months.clip(0.1, 36).round(1),
        "ended": (months < 36).astype(int),
        "arm": np.where(is_treated, "offer", "none"),
        "bought": (random.random(rows) < 0.05 + 0.45 * level * is_treated).astype(int),
    }
    return pd.DataFrame(columns).filter(["plan", *options.values()])


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture
def project(tmp_path):
    options = QUESTIONS["classes"][0]
    fit(customers(options), folds=2, **options).save(path := tmp_path / "project.json")
    return path


@pytest.mark.parametrize(("options", "prediction"), QUESTIONS.values(), ids=QUESTIONS)
def test_each_question_gets_findings_an_appendix_slides_and_a_check(options, prediction, tmp_path):
    model = fit(customers(options), folds=2, unit="customers", **options)
    findings = ReportContent(model.fitted).findings
    assert len(findings) == 3
    assert all("the customers where plan is " in finding.detail for finding in findings)
    assert "the customers where plan is top" in findings[0].detail

    report = model.export("html").encode()
    text, data = prose(report), embedded(report)
    assert len(re.findall(f"then {prediction}", text)) == 3
    assert re.match(prediction, f"{data['predicted']}: {data['answers'][-1]}")
    assert re.search(r"In the test: \S+ (pts )?in \d+ customers \(95% interval \S+", text)
    for heading in ("Measure Training Test Guessing", "Predicted Observed Test rows", "Decile T"):
        assert heading in text
    assert not re.search(r"\bnan\b", text)
    assert findings[0].headline in all_text(model.export("pptx"))
    assert model.export("xlsx").startswith(b"PK")

    model.save(tmp_path / "project.json")
    customers(options, seed=1).to_csv(tmp_path / "new.csv", index=False)
    result = run(
        "check",
        *(tmp_path / n for n in ("project.json", "new.csv")),
        "--out",
        tmp_path / "check.html",
    )
    checked = prose((tmp_path / "check.html").read_bytes())
    assert result.stdout.partition(". ")[0] in checked
    assert "Measure New rows Guessing now Original test" in checked


def test_a_small_arm_withholds_its_segment_and_the_qini_curve():
    options = QUESTIONS["uplift"][0]
    model = fit(customers(options), folds=2, **options)
    assert "Qini curve" in model.export("html")
    # Each segment has about 210 training rows and 90 test rows, but half as many in an arm.
    text = prose(model.export("html", smallest_group=70).encode())
    assert (text.count("In the test: withheld"), "Qini curve" in text) == (3, False)
    assert "In training: withheld" not in text
    text = prose(model.export("html", smallest_group=150).encode())
    assert text.count("In training: withheld") == 3


def test_export_takes_the_user_s_words_and_title(project):
    words = "--unit", "members", "--outcome", "quit", "--title", "Why they go"
    text = prose(run("export", project, "--format", "html", *words).stdout_bytes)
    assert re.match(r"Why they go [\d.]+% of \d+ members quit", text)
    assert "no effect on the format sql" in run("export", project, "--format", "sql", *words).stderr

    options = QUESTIONS["survival"][0]
    with pytest.raises(UserError, match="outcome is for two classes or a number"):
        fit(customers(options), folds=2, **options).export("html", outcome="quit")


def test_a_check_s_report_withholds_small_groups_and_rare_values(project, tmp_path):
    new = customers(QUESTIONS["classes"][0], seed=1)
    new = pd.concat([new[new.plan != "top"], new[new.plan == "top"][:3]], ignore_index=True)
    new.loc[0, "plan"] = "Jane Doe"
    new.to_csv(file := tmp_path / "new.csv", index=False)
    printed = run("check", project, file, "--out", out := tmp_path / "check.html").stdout
    assert "Jane Doe" in printed
    assert "Jane Doe" not in (text := prose(out.read_bytes()))
    assert re.findall(r"withheld withheld plan is (\w+)", text) == ["top", "basic"]
    assert ("→ 0.5%" in printed, "→" in text) == (True, False)

    assert "is HTML" in run("check", project, file, "--out", tmp_path / "check.csv").stderr
    new[:4].to_csv(file, index=False)
    assert "fewer than 5 rows" in run("check", project, file, "--out", out).stderr
