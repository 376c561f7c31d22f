"""A prediction that is not what its rows show is named, and advice and figures agree on it."""

import numpy as np
import pytest

from core.cli.fit import _as_text
from core.data.source import Source
from core.export.rules import rules_text
from core.objective.costs import Costs
from core.present.drawing.cards import Cards
from core.present.predict import support
from core.present.pruning import verdict_in_words
from core.present.segments import profit_in_words, segment_records
from core.settings import Settings
from core.study import link, scores, segments
from core.study.document import OpenProject
from core.study.saving import to_project
from core.study.study import Study


@pytest.fixture(scope="module")
def bounded():
    """Simulated. Low debts are 20% bad and high ones 70%, so low ones are bounded at 45%."""
    cells = {(1, 0): (20, 160), (1, 1): (20, 0), (2, 0): (140, 60)}
    rows = "".join(
        f"{debt},{flag},yes\n" * bad + f"{debt},{flag},no\n" * good
        for (debt, flag), (bad, good) in cells.items()
    )
    source = Source.from_bytes("simulated.csv", f"debt,flag,bad\n{rows}".encode())
    changes = {"preparation.target": "bad", "preparation.test_size": 0, "alpha": 0}
    return Study(source, Settings().set(changes | {"growth.increasing": ["debt"]}))


def test_the_observed_and_the_bounded_rate_are_each_named(bounded):
    model = bounded.model()
    (leaf,) = model.flipped_by_bounds
    named = "The bounded share of rows with bad = yes is 45%, where the training rows show 100%."
    assert named in support(model, leaf).replace(".0%", "%")
    assert named in Cards(model).card(leaf, "r.0.1").note.replace(".0%", "%")
    for one in (model, OpenProject.of(to_project(bounded)).model()):
        assert "no  (0 of 20 training rows; observed 0.0%, bounded 55.0%)" in rules_text(one)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_money_s_advice_and_its_profits_agree_on_a_harder_tree(class_weight):
    changes = {"growth.search": "harder", "growth.max_leaf_nodes": 13, "leaves": 13}
    changes |= {"costs": Costs.of_money(300, 50), "growth.class_weight": class_weight}
    table = segments.table(link.from_params({}).set(changes))
    assert table.model.tree.smoothed
    for record in segment_records(table):
        assert record["act"] == (record["profit"] >= 0)
        assert record["profit"] == pytest.approx(record["rows"] * (300 * record["estimate"] - 50))
    assert "its training profit goes by that figure" in profit_in_words(table)


def test_each_target_is_told_with_its_own_variance():
    study = link.from_params({"example": "homes"})
    heating, cooling = Cards(study.model()).card(0, "r").summary.split("cooling_kwh: ")
    assert np.var(study.prepared().train.ys, axis=0) == pytest.approx([27.2e6, 653e3], rel=2e-3)
    assert ("variance 27" in heating, "variance 65" in cooling) == (True, True)


def test_a_bound_that_reverses_a_decision_leads_the_verdict(bounded):
    verdict = scores.verdict(bounded)
    assert verdict.conclusion == "bounded"
    said = verdict_in_words(verdict).replace(".0%", "%")
    assert said.startswith("A monotone effect reverses the decision in segment")
    assert "its 20 training rows show a rate of 100%, which is bounded at 45%." in said
    assert scores.verdict(bounded.set({"cutoff": 0.4})).conclusion == "good"


def test_the_command_names_both_rates(bounded):
    assert "yes: observed 100%, bounded 45%" in _as_text(bounded).replace(".0%", "%")
