import io

import pandas as pd
import pytest

from core.analysis.disclosure import Disclosure
from core.data.source import Source
from core.export.rules import rules_csv, rules_text
from core.present.conditions import rule
from core.present.report import shown_records
from core.settings import Settings
from core.study import link, saving
from core.study.project import Project
from core.study.study import Study
from core.tree.absent_levels import with_all_levels

WHOLE = Settings().set({"preparation.test_size": 0, "growth.min_samples_leaf": 1, "alpha": 0})


def test_conditions_on_one_column_are_merged():
    rows = "age,band\n30,=a\n30,=a\n50,b\n50,b\n60,c\n60,c\n"
    model = Study(Source.from_bytes("ages.csv", rows.encode()), WHOLE).model()
    table = pd.read_csv(io.BytesIO(rules_csv(model)))
    assert table[["rule", "prediction", "rows"]].to_numpy().tolist() == [
        ["age up to 40", "'=a", 2],
        ["age is 41 to 55", "b", 2],
        ["age is 56 or more", "c", 2],
    ]
    assert (
        table["segment"].tolist()
        == model.numbers[sorted(model.tree.leaves, key=model.tree.path)].tolist()
    )
    assert "IF age is 41 to 55\n  THEN band = b  (2 of 2 training rows; 100.0%)" in rules_text(
        model
    )


def test_a_gap_reads_as_missing(cases):
    text = rules_text(Study(Source.from_path(cases / "missing_predicts.csv"), WHOLE).model())
    assert "IF income is missing\n  THEN" in text
    assert "inf" not in text


def test_regression_rules_give_the_means():
    model = link.from_params({"example": "quadratic"}).model()
    table = pd.read_csv(io.BytesIO(rules_csv(model)))
    assert table["prediction"].round(4).tolist() == [0.2135, 0.1381, 0.0277, 0.1537]
    assert rules_text(model).count("the mean of") == 4


def test_the_cut_off_changes_the_answers_and_is_stated():
    text = rules_text(link.from_params({"example": "heart", "cutoff": "0"}).model())
    assert "= no disease" not in text
    assert "at least 0%" in text


def simulated_phones(**changes):
    """Only DSL customers can be without a phone, and lines matter most."""
    cells = [("dsl", "none", 60, 54), ("dsl", "many", 60, 36), ("fibre", "many", 60, 60)]
    cells += [("dsl", "one", 100, 0), ("fibre", "one", 100, 0)]
    rows = [
        f"{net},{lines},{'yes' if n < lost else 'no'}"
        for net, lines, size, lost in cells
        for n in range(size)
    ]
    source = Source.from_bytes("phones.csv", "\n".join(["net,lines,left", *rows]).encode())
    return Study(source, WHOLE.set({"growth.max_depth": 2, "prune": False, **changes}))


def test_a_rule_leaves_out_levels_that_its_rows_lack_even_without_the_table():
    study = simulated_phones()
    saved = Project.model_validate_json(saving.to_project(study).key)
    for model in (study.model(), saved.model()):
        assert "IF lines is many and net is fibre\n" in rules_text(model)
        assert "IF (lines is many or none) and net is dsl\n" in rules_text(model)


def test_a_level_that_is_left_out_keeps_its_route_and_its_scored_rule():
    new = pd.DataFrame({"net": ["fibre", "fibre"], "lines": ["many", "none"]})
    model = simulated_phones().model()
    first, second = model.tree.apply(model.schema.encode(new))
    assert first == second
    full = with_all_levels(model.tree, model.tree.parent < 0)
    assert rule(full, second, model.schema) == "(lines is many or none) and net is fibre"


@pytest.mark.parametrize(("least", "lines"), [(5, "many"), (61, "many or none")])
def test_a_withheld_segment_does_not_tell_which_levels_it_has(least, lines):
    fitted = saving.fitted_tree(simulated_phones())
    records = shown_records(Disclosure.of(fitted.segments, fitted.evidence, least))
    assert [f"lines is {lines}", "net is fibre"] in [one["conditions"] for one in records]


@pytest.mark.parametrize(("top", "words"), [(1, "x is 1"), (2, "x is 1 or more")])
def test_only_a_column_of_zeros_and_ones_reads_is_1(top, words):
    rows = "x,y\n" + "0,a\n1,b\n" * 50 + f"{top},b\n"
    model = Study(Source.from_bytes("flags.csv", rows.encode()), WHOLE).model()
    assert f"IF {words}\n" in rules_text(model)


def test_the_other_class_of_a_or_b_is_neither():
    rows = "x,y\n" + "1,a\n2,b\n3,c\n4,d\n" * 5
    settings = WHOLE.set({"preparation.target": "y", "preparation.positive_labels": ["a", "b"]})
    text = rules_text(Study(Source.from_bytes("four.csv", rows.encode()), settings).model())
    assert "THEN y = neither a nor b" in text
