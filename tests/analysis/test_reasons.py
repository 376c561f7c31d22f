"""Reason codes: the method by hand, and the same codes from every output."""

import io
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from core import UserError, fit, load
from core.analysis.reasons import contributions, outcome_figures
from core.cli import main
from core.data.schema import UNSEEN, Column
from core.present.reasons import explanation, value_note
from core.study import link
from tests.fitted_trees import embedded, exported, grown, mixed_table

WHOLE = {"test_size": 0, "alpha": 0, "folds": 2, "min_samples_leaf": 1}
# Of 100 loans 26 are bad: 22 of the 40 in debt, and 4 of the other 60.
LOANS = pd.DataFrame(
    [
        (debt, job, int(row < bad))
        for debt, job, rows, bad in [
            (0.9, "none", 20, 18), (0.9, "paid", 20, 4), (0.1, "none", 20, 4), (0.1, "paid", 40, 0),
        ]
        for row in range(rows)
    ],
    columns=["debt", "job", "bad"],
)  # fmt: skip


def test_the_codes_are_the_columns_that_raise_the_rate_with_the_largest_rise_first():
    scored = fit(LOANS, "bad", **WHOLE).explain(LOANS, reasons=3).iloc[[0, 20, 40, 60]]
    codes = scored[["reason_1", "reason_2", "reason_3"]].astype(object).fillna("")
    # Debt takes 26% to 55%, and having no job takes that to 90%.
    assert codes.to_numpy().tolist() == [
        ["job is none", "debt > 0.5", ""],
        ["debt > 0.5", "", ""],
        ["job is none", "", ""],
        ["", "", ""],
    ]


def test_with_several_classes_they_point_to_the_predicted_one():
    model = link.from_params({"example": "iris"}).model().narrowed
    summary, found = explanation(model, model.tree.apply(np.array([[4.5, 1.3]]))[0])
    assert summary.endswith("versicolor is 33.3% overall, and 90.7% here.")
    assert [(one.condition, one.change) for one in found] == [
        ("petal_width ≤ 1.75", "+40.7 points"),  # From 50 of 100 to 49 of 54.
        ("petal_length > 2.45", "+16.7 points"),
    ]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_contributions_add_up_and_every_output_gives_the_same_codes(classes, tmp_path):
    frame, project, file = mixed_table(1, classes=classes), tmp_path / "p.json", tmp_path / "t.csv"
    fit(frame, "outcome", **WHOLE | {"min_samples_leaf": 5}).save(project)
    frame.to_csv(file, index=False)
    saved, names = load(project), ["reason_1", "reason_2"]
    model = saved.fitted.model
    for leaf in model.tree.leaves:
        figures, changes = outcome_figures(model, leaf), [c for _, c in contributions(model, leaf)]
        assert figures[0] + sum(changes) == pytest.approx(figures[leaf])

    def codes(table):
        return [tuple(row.dropna()) for _, row in table[names].iterrows()]

    expected = codes(saved.explain(frame, reasons=2))
    assert {0, 1, 2} == set(map(len, expected)) or classes == 3
    printed = CliRunner().invoke(main, ["predict", str(project), str(file), "--reasons", "2"])
    unguarded = printed.stdout.replace("'-", "-")  # The apostrophe is for spreadsheets.
    assert codes(pd.read_csv(io.StringIO(unguarded))) == expected
    module = {}
    exec(saved.export("python", reasons=2), module)
    assert [module["reason_codes"](row) for row in frame.to_dict("records")] == expected
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database, index=False)
        assert codes(pd.read_sql(saved.export("sql", reasons=2), database)) == expected
    with pytest.raises(UserError, match="reasons"):
        saved.explain(frame, reasons=-1)


def test_a_treatment_s_effect_moves_in_points():
    """Treating lifts the young from 20% to 60%, and the old not at all."""
    cells = [("young", "mail", 60), ("young", "none", 20), ("old", "mail", 20), ("old", "none", 20)]
    rows = [(age, arm, int(row % 100 < hits)) for age, arm, hits in cells for row in range(300)]
    frame = pd.DataFrame(rows, columns=["age", "arm", "bought"])
    model = fit(frame, "bought", treatment="arm", control="none", test_size=0).fitted.model
    found = {explanation(model, leaf).reasons[0][1:] for leaf in model.tree.leaves}
    assert found == {("age is young", "+20.0 points", True), ("age is old", "−20.0 points", False)}


def test_the_report_gives_no_reason_that_rests_on_a_withheld_figure():
    def sentences(least):
        return str(embedded(exported(grown(LOANS), least=least))["sentences"])

    assert "job is none: +35.0 points" in sentences(least=20)
    withheld = sentences(least=21)
    assert "job" not in withheld
    assert "debt > 0.5: +29.0 points" in withheld
    assert "55.0% in the wider group" in withheld


def test_a_case_that_meets_a_condition_only_by_default_says_so():
    tone = Column(name="tone", kind="category", levels=("a", "b"))
    assert value_note(tone, np.nan) == "Here it is missing."
    assert value_note(tone.replace(fill=0), np.nan) == "Here it is missing, and taken as a."
    assert value_note(tone, UNSEEN) == "Here it is a new category."
    assert value_note(Column(name="x", kind="number"), UNSEEN) == "Here it is -1."
