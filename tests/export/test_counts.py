"""Counts in the segments, the drawing, the rules, the report and the workbook."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from core.present.drawing.cards import Cards, card_id
from core.present.drawing.scene import scene
from core.present.segment_table import segment_html
from core.present.segments import gains_in_words, segment_in_words, segment_records
from core.study import segments
from core.study.segments import Money, with_money
from tests.export.test_report import prose
from tests.export.test_workbook import sheets
from tests.fitted_trees import embedded, exported, grown

ESTIMATE = 0.5 / (20 + 0.5 / (10 / 40))
"""Of zone 1, under a parent with 10 events in an exposure of 40."""


def policies(*zones):
    """A zone is its rows, and each one's years and claims."""
    rows = [
        (zone, years, claims)
        for zone, (size, years, claims) in enumerate(zones, 1)
        for _ in range(size)
    ]
    return pd.DataFrame(rows, columns=["zone", "years", "claims"])


def counted(frame, **changes):
    return grown(frame, preparation__exposure="years", **changes)


@pytest.fixture(scope="module")
def study():
    """No events in 20 years, 10 in 20 years, and 60 in 10 years."""
    return counted(policies((40, 0.5, 0), (10, 2, 1), (20, 0.5, 3)))


def test_segments_have_events_and_exposure_and_shares_of_exposure(study):
    found = segments.table(study)
    table = pd.DataFrame(segment_records(found))
    expected = [[20, 60, 10, 6, 0.2, 6 / 7], [10, 10, 20, 0.5, 0.4, 1 / 7], [40, 0, 20, 0, 0.4, 0]]
    names = ["rows", "events", "exposure", "rate", "share", "captured"]
    np.testing.assert_allclose(table[names], expected)
    assert table.estimate.tolist() == pytest.approx([np.nan, np.nan, ESTIMATE], nan_ok=True)
    assert gains_in_words(found) == "The top 20% of the training exposure holds 86% of the events."


def test_money_is_by_exposure(study):
    valued = study.set(with_money(study, Money(hit=100, action=30)))
    profits = [record["profit"] for record in segment_records(segments.table(valued))]
    assert profits == pytest.approx([6000 - 300, 1000 - 600, 100 * 20 * ESTIMATE - 600])
    assert "rate of claims per unit of exposure is at least 0.3" in prose(exported(valued))


def test_a_leaf_with_no_events_shows_its_estimate_beside_its_zero(study):
    model, found = study.model(), segments.table(study)
    at = int(found.trained.rate.argmin())
    leaf = int(found.nodes[at])
    card = Cards(model).card(leaf, card_id(model.tree.path(leaf)))
    assert (card.figures["lead"].text, card.hint) == ("0", "(est. 0.02273)")
    assert [card.figures[name].text for name in ("events", "exposure")] == ["0", "20"]
    assert card.summary.startswith("The rate is 0; 40 rows (40% of the exposure): events 0, exp")
    assert "0 (est. 0.02273)" in segment_html(found, found.ranked())
    for words in (card.note, segment_in_words(found, at), prose(exported(study))):
        assert "The estimated rate is 0.02273, where the training rows show 0." in words
    rules = exported(study, "rules").decode()
    assert "an estimate; the rate of 40 training rows is 0, events 0, exposure 20" in rules
    assert sheets(study)["Segments"]["Estimated rate"].dropna().tolist() == [
        pytest.approx(ESTIMATE)
    ]


def test_nothing_speaks_of_a_mean_a_variance_or_weights(study):
    drawing = scene(Cards(study.model()))
    texts = [prose(exported(study)), exported(study, "dot").decode(), str(drawing["views"])]
    texts += [sheet.to_csv() for sheet in sheets(study).values()]
    assert not re.search(r"(?i)\bmeans?\b(?! Poisson deviance)|variance|weighted", " ".join(texts))


def test_the_workbook_and_the_rules_have_the_totals(study):
    table = sheets(study)["Segments"]
    np.testing.assert_allclose(table[["Events", "Exposure"]], [[60, 10], [10, 20], [0, 20]])
    rules = pd.read_csv(io.BytesIO(exported(study, "csv")))
    np.testing.assert_allclose(rules[["events", "exposure"]], [[0, 20], [10, 20], [60, 10]])


def test_the_totals_of_a_small_group_are_withheld():
    small = counted(policies((20, 1, 1), (20, 1, 3), (1, 0.375, 4321)))
    table = sheets(small)["Segments"]
    assert table["Events"].tolist() == [60, "withheld", "withheld"]
    assert table["Exposure"].tolist() == [20, "withheld", "withheld"]
    assert not re.search("4,?321|0\\.375", prose(report := exported(small)) + str(embedded(report)))
    assert 4321 in sheets(small, least=1)["Segments"]["Events"].tolist()


def test_an_estimate_that_is_drawn_from_a_withheld_rate_is_withheld():
    small = counted(policies((30, 1, 0), (10, 1, 1), (1, 1, 500)))
    assert len(small.model().tree) == 5
    assert sheets(small)["Segments"]["Rate"].tolist() == ["withheld"] * 3
    assert "estimated rate" not in prose(exported(small))
