import pandas as pd
import pytest

from core.data.source import Source
from core.errors import UserError
from core.present.drawing.cards import Cards
from core.study import saving, sharing
from core.study.document import OpenProject
from core.study.options import settings_from
from core.study.project import Project
from core.study.study import Study
from core.study.update_settings import redefine_target


def study_of(labels, **options):
    frame = pd.DataFrame({"x": range(60), "BAD": labels * (60 // len(labels))})
    source = Source.from_bytes("loans.csv", frame.to_csv(index=False).encode())
    return Study(source, settings_from({"target": "BAD", "folds": 2, **options}))


@pytest.mark.parametrize(
    ("labels", "options", "figures", "predicate"),
    [
        ([0, 1], {}, ["9% with BAD = 0", "9% with BAD = 1"], "have BAD = 1"),
        (["No", "Yes"], {}, ["9% with BAD = No", "9% with BAD = Yes"], "have BAD = Yes"),
        (["paid", "paid", "late"], {}, ["9% late", "9% paid"], "have BAD = late"),
        ([0, 1], {"outcome": "defaulted"}, ["9% not defaulted", "9% defaulted"], "defaulted"),
        ([0, 1], {"outcome": "paid late"}, ["9% others", "9% paid late"], "paid late"),
        (
            [1, 2, 3],
            {"positive_above": 2},
            ["9% with BAD 2 or below", "9% with BAD above 2"],
            "have BAD above 2",
        ),
    ],
)
def test_a_class_is_never_a_bare_code(labels, options, figures, predicate):
    words = study_of(labels, **options).words
    assert [words.figure("9%", position) for position in (0, 1)] == figures
    assert words.predicate() == predicate


@pytest.mark.parametrize(
    ("unit", "one"),
    [("", "row"), ("houses", "house"), ("policies", "policy"), ("people", "person")],
)
def test_one_row_is_in_the_singular(unit, one):
    assert study_of([0, 1], unit=unit).words.rows(1, "test") == f"1 test {one}"


@pytest.mark.parametrize(
    ("currency", "shown"), [("", "-1,200"), ("€", "-€1,200"), ("CHF", "-CHF 1,200")]
)
def test_money_has_its_currency(currency, shown):
    words = study_of([0, 1], currency=currency).words
    assert (words.money(-1200), words.money(None)) == (shown, "–")


def test_a_project_keeps_the_terms_without_its_table():
    saved = saving.to_project(study_of([0, 1], unit="loans", outcome="defaulted")).key
    words = OpenProject.of(Project.model_validate_json(saved)).model().words
    assert words.members() == "loans that defaulted"


def test_another_positive_class_is_not_called_by_the_old_outcome():
    study = study_of([0, 1], unit="loans", outcome="defaulted")
    changed = study.with_settings(redefine_target(study, positive="0"))
    assert changed.words.members() == "loans with BAD = 0"


def test_the_report_and_the_drawing_use_the_words_as_text():
    study = study_of([0] * 30 + [1] * 30, unit="<b>loans", outcome="defaulted")
    report = sharing.exported(study, "html").decode()
    assert "100.0% of 21 &lt;b&gt;loans defaulted" in report
    assert "<b>loans" not in report
    assert Cards(study.model()).card(0, "r").figures["counts"].text.startswith("21 defaulted")


def test_a_download_has_the_name_of_its_tree():
    study = study_of([0, 1])
    assert sharing.file_name(study, "rules") == "loans_rules.txt"
    assert (
        sharing.file_name(study.set({"name": "../Q1 plan"}), "rules") == "loans_Q1_plan_rules.txt"
    )


def test_a_paragraph_is_refused():
    with pytest.raises(UserError, match="at most 40 characters"):
        settings_from({"unit": "customers " * 5})
