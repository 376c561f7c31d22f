"""Explore on a CHAID tree, and the test of any tree's split."""

import re

import pytest

from core.errors import UserError
from core.present.splits.significance import merging_html
from core.study import significance
from core.study.trees import check_growth
from tests.fitted_trees import grown, mixed_table
from tests.pages.test_explore import run, sentence


def shown(page):
    return re.sub("<[^>]+>", " ", " ".join(element.proto.body for element in page.get("html")))


def test_golf_is_merged_and_tested_as_by_hand(open_page):
    changes = {"growth.method": "chaid", "growth.significance": 0.3}
    page = open_page("explore", example="golf", **changes)
    # Overcast has 4 of 4, against 5 of 10: χ² = 14 × 20² / (4 × 10 × 9 × 5).
    page.selectbox(key="explore.merging").select(0)
    run(page)
    assert "“Rainy” with “Sunny”" in shown(page)
    assert re.search(r"0 +\(1.43\) +4 +\(2.57\)", shown(page))
    assert re.search(r"= 3.111 +on 1 degree of freedom, so p = 0.0778", shown(page))
    assert re.search(r"0.0778 × 3 += 0.233 *: significant at 0.3", shown(page))
    assert sentence(page).startswith("“Humidity is High” wins, with an adjusted p-value of 0.0943")


def test_the_test_rows_come_first_for_any_tree(open_page):
    page = open_page("explore", example="heart")
    assert any(
        one.value.startswith("On the test rows the branches differ") for one in page.markdown
    )
    assert "Merge" not in shown(page)


@pytest.mark.parametrize("classes", [0, 3])
def test_every_kind_of_column_is_worked_out_with_its_labels_as_text(classes):
    study = grown(mixed_table(0, classes=classes), growth__method="chaid")
    for column in range(4):
        steps = significance.merging(study, (), "gini", column)
        html = merging_html(steps, study.model().schema, study.words)
        assert "Merge 1" in html
        assert not re.search("</script>|<!--|nan", html)


def test_a_monotone_effect_is_refused_before_it_is_committed():
    study = grown(mixed_table(0, classes=0), growth__method="chaid", growth__increasing=["day"])
    with pytest.raises(UserError, match="CHAID does not work with monotone effects"):
        check_growth(study)
