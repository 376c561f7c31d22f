"""Predictors that may be something else. All tables here are simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from core.cli.fit import fit
from core.errors import UserError
from core.present.pruning import verdict_in_words
from core.study import inspection, scores
from core.study.update_settings import rename, with_target

RANDOM = np.random.default_rng(1)
N = 1_500
SIZE, SPAN, LUCK = RANDOM.uniform(size=(3, N))
CHANCE = RANDOM.beta(1, 2, N).round(4)
WON = (LUCK < 0.15 + 0.5 * SIZE).astype(int)
NOISE = {"noise": RANDOM.normal(size=N).round(2)}
LIFE, WATCHED = RANDOM.exponential(900, N), RANDOM.uniform(300, 2000, N)
DIED, TIME = (LIFE < WATCHED).astype(int), np.minimum(LIFE, WATCHED).round()
YEARS = (0.05 + SPAN).round(2)


def filled(if_won, otherwise):
    return np.where(np.where(WON, if_won, otherwise) > SPAN, NOISE["noise"] + 9, np.nan).round(1)


SUSPECT = {
    "score": {"m7": CHANCE, "y": (LUCK < CHANCE).astype(int)},
    "follow_up": {"days": TIME, "status": DIED},
    "exposure": {"cover": YEARS, "y": RANDOM.poisson(YEARS)},
    "weight": {"weight": (500 * 3 ** (SIZE * 3).round(1)).round(2), "y": WON},
    "filled_afterwards": {"discount": filled(0.85, 0.05), "y": WON},
}
HONEST = {
    "a share": {"used": SIZE.round(3), "y": WON},
    "a threshold on a share": {"used": SIZE.round(3), "y": (SIZE > 0.5) ^ (LUCK < 0.1)},
    "tenure": {"tenure": TIME, "churn": DIED},
    "months as a customer": {"months": TIME, "cancelled": DIED},
    "a calendar year": {"year": 1990 + TIME // 100, "status": DIED},
    "class codes": {"dose": YEARS, "y": np.select([LUCK < 0.03, LUCK < YEARS / 2], [1, 2])},
    "a mild effect on a count": {"age": YEARS * 50, "y": RANDOM.poisson(YEARS**0.2)},
    "a body's weight": {"weight": (50 + 60 * SIZE).round(1), "y": WON},
    "a withheld figure": {"debt": filled(0.6, 0.9), "y": WON},
    "a rare blank": {"value": filled(0.85, 0.999), "y": WON},
}


@pytest.mark.parametrize("suspicion", SUSPECT)
def test_the_verdict_waits_for_an_answer_about_a_suspect(opened, suspicion):
    name, target = SUSPECT[suspicion]
    study = opened(NOISE | SUSPECT[suspicion], target=target)
    verdict = scores.verdict(study)
    assert (verdict.conclusion, verdict.suspects) == ("suspect", {name: suspicion})
    assert verdict_in_words(verdict).startswith(f"Check {name} first")
    [question] = inspection.questions_on_tree(study)
    for remedy in question.remedies:
        answered = study.set(remedy.changes)
        assert scores.verdict(answered).conclusion != "suspect"
        assert not inspection.findings(answered).questions


@pytest.mark.parametrize("case", HONEST)
def test_an_honest_predictor_raises_no_alarm(opened, case):
    _, target = HONEST[case]
    assert inspection.suspect_columns(opened(NOISE | HONEST[case], target=target)) == []


def test_a_field_that_only_one_outcome_has_is_suspect_however_rare(opened):
    [found] = inspection.suspect_columns(opened(NOISE | {"body": filled(0.1, 0), "y": WON}))
    assert (found.column, found.label, found.shares[0]) == ("body", "1", 1.0)


def test_a_weight_is_asked_about_even_if_the_tree_does_not_split_on_it(opened):
    columns = {"size": SIZE.round(2), "survey_weight": YEARS, "y": WON}
    study = opened(columns, target="y").set({"leaves": 2})
    assert list(study.model().narrowed.schema.names) == ["size"]
    words = verdict_in_words(scores.verdict(study))
    assert words.startswith("Check survey_weight first: it may be a weight.")


def test_an_answer_follows_a_renaming_but_not_a_new_target(opened):
    study = opened(NOISE | SUSPECT["score"], confirmed=["m7"])
    assert rename(study, {"m7": "risk"}).preparation.confirmed == ("risk",)
    assert with_target(study.settings, "noise").preparation.confirmed == ()


def test_an_answer_about_no_column_is_refused(opened):
    with pytest.raises(UserError, match="no column named m8"):
        opened(NOISE | SUSPECT["score"], confirmed=["m8"]).prepared()


def test_the_command_names_its_guess_and_the_options_that_answer(tmp_path):
    path = tmp_path / "policies.csv"
    pd.DataFrame(NOISE | SUSPECT["exposure"]).to_csv(path, index=False)
    output = CliRunner().invoke(fit, [str(path)]).output
    for words in ("The target, y, is a guess.", "--target", "--exposure cover", "--confirm cover"):
        assert words in output
    answers = [str(path), "--target", "y", "--confirm", "cover", "--json"]
    result = json.loads(CliRunner().invoke(fit, answers).output)
    assert (result["target_is_guess"], result["suspects"]) == (False, {})
    assert "is a guess" not in result["verdict"]


@pytest.mark.parametrize(
    ("extra", "codes"),
    [
        ([-9, -8, -7], {-9, -8, -7}),
        ([997, 998, 999], {997, 998, 999}),
        ([-999, -1, 999], {-999, -1, 999}),
        ([-3, -2, -1], set()),
    ],
)
def test_codes_for_missing_do_not_hide_each_other(opened, extra, codes):
    months = np.resize([*range(80), *extra], N)
    study = opened({"months": months, "y": WON} | NOISE, target="y")
    assert {sentinel.value for sentinel in inspection.sentinels(study)} == codes
