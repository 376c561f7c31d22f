"""The target, the task and the exposure stay consistent, whichever of them changes."""

import pandas as pd
import pytest

from core.data.source import Source
from core.errors import UserError
from core.settings import Settings
from core.study import update_settings as update
from core.study.study import Study

POLICIES = pd.DataFrame(
    {
        "age": range(20, 60),
        "area": ["city", "town"] * 20,
        "years": [0.5, 1.5, 2.25, 4.0, 0.75] * 8,
        "claims": [0, 1, 0, 2, 0, 0, 1, 3] * 5,
    }
)


def opened(frame=POLICIES):
    source = Source.from_bytes("policies.csv", frame.to_csv(index=False).encode())
    return Study(source, Settings().set({"preparation.target": "claims"}))


def after(study, change, *arguments, **choices):
    return study.with_settings(change(study, *arguments, **choices))


def task_and_exposure(study):
    target = study.prepared().schema.target
    return target.task, next((column.name for column in target.auxiliary.values()), None)


@pytest.fixture
def counts():
    return after(opened(), update.set_role, "years", "exposure")


@pytest.mark.parametrize(
    "choices", [{}, {"task": "regression"}, {"task": "classification"}, {"positive_above": 0.0}]
)
def test_the_role_makes_the_task_counts(choices):
    study = after(opened(), update.redefine_target, **choices).set({"alpha": 0.25})
    study = after(study, update.set_role, "years", "exposure")
    assert task_and_exposure(study) == ("counts", "years")
    assert study.settings.alpha == "best"


def test_another_task_frees_the_exposure(counts):
    study = after(counts, update.redefine_target, task="regression")
    assert task_and_exposure(study) == ("regression", None)
    assert study.prepared().roles["years"] == "predictor"


def test_two_classes_are_cut_in_counts_and_not_in_rates():
    frame = POLICIES.assign(claims=[3, 7, 7, 7, 7, 7, 9, 11] * 5)
    study = after(opened(frame), update.set_role, "years", "exposure")
    assert update.two_classes(study) == {"positive_above": 7}
    study = after(study, update.redefine_target, positive_above=7)
    assert task_and_exposure(study) == ("classification", None)


@pytest.mark.parametrize(("name", "task"), [("area", "classification"), ("age", "regression")])
def test_another_target_frees_the_exposure(counts, name, task):
    study = counts.with_settings(update.with_target(counts.settings, name))
    assert task_and_exposure(study) == (task, None)


@pytest.mark.parametrize("role", ["predictor", "unused", "weight"])
def test_without_its_exposure_the_target_is_still_a_count(counts, role):
    study = after(counts.set({"alpha": 0.25}), update.set_role, "years", role)
    assert task_and_exposure(study) == ("counts", None)
    assert (study.prepared().roles["years"], study.settings.alpha) == (role, "best")


def test_the_role_follows_a_renaming_and_moves_to_another_column(counts):
    assert task_and_exposure(after(counts, update.rename, {"years": "t"})) == ("counts", "t")
    assert task_and_exposure(after(counts, update.set_role, "age", "exposure")) == ("counts", "age")


def test_a_count_that_is_read_as_a_category_has_no_exposure(counts):
    study = after(counts, update.set_kind, "claims", "category")
    assert task_and_exposure(study) == ("classification", None)


@pytest.mark.parametrize(
    ("column", "value", "where"),
    [("years", 0, "years > 0"), ("years", None, "years > 0"), ("claims", -1, "claims >= 0")],
)
def test_bad_rows_are_named_and_a_filter_gets_past_them(column, value, where):
    frame = POLICIES.copy()
    frame.loc[[2, 10], column] = value
    with pytest.raises(UserError, match=f"{column} is .* in rows 3 and 11"):
        after(opened(frame), update.set_role, "years", "exposure").prepared()
    study = after(
        opened(frame).set({"preparation.where": where}), update.set_role, "years", "exposure"
    )
    assert len(study.prepared().rows) == 38
    assert study.prepared().schema.where is None
