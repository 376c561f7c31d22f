import io

import pandas as pd

from core.data.source import Source
from core.export.rules import rules_csv, rules_text
from core.settings import Settings
from core.study import link
from core.study.study import Study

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
