import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.analysis.tally import Tally
from core.data.schema import Column, Target
from core.objective.costs import Costs
from core.present.drawing.cards import Cards, card_id, path_of
from core.present.drawing.distribution import distribution
from core.present.drawing.scale import Scale
from core.present.drawing.scene import scene, whole_scene
from core.present.names import short_names
from core.present.style import HIGH, LOW
from core.study.drawing import interval_segments
from core.tree.model import TreeModel
from core.tree.tree import View
from tests.fitted_trees import grown, mixed_table


def cards_by_id(cards, **options):
    return {card["id"]: card for card in scene(cards, **options)["cards"]}


def texts(card, *names):
    return [card["figures"][name].text for name in names]


@pytest.fixture(scope="module")
def large():
    """Each of 2,000 rows in a leaf of its own."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2_000, 3)), columns=["a", "b", "y"])
    return grown(frame).model()


@pytest.fixture(scope="module")
def churn():
    """Three plans with 40, 40 and 20 customers, of whom 0, 16 and 9 leave: 25% in all."""
    plans = np.repeat(["a", "b", "c"], [40, 40, 20])
    left = np.repeat(["No", "Yes", "No", "Yes", "No"], [40, 16, 24, 9, 11])
    frame = pd.DataFrame({"plan": plans, "left": left})
    return grown(frame, growth__categories="multiway", preparation__positive="Yes")


def test_nodes_lead_with_the_positive_rate_on_a_scale_centred_on_the_whole(churn):
    model = churn.model()
    cards = cards_by_id(Cards(model))
    assert [texts(card, "lead", "share", "counts") for card in cards.values()] == [
        ["25.0%", "100%", "25 Yes · 75 No"],
        ["0%", "40.0%", "0 Yes · 40 No"],
        ["40.0%", "40.0%", "16 Yes · 24 No"],
        ["45.0%", "20.0%", "9 Yes · 11 No"],
    ]
    # Every leaf predicts No, but the colours tell them apart.
    root, a, b, c = (card["figures"]["lead"].tint for card in cards.values())
    no, yes = LOW, HIGH
    assert (a.colour, b.colour, c.colour) == (no, yes, yes)
    assert root.strength == 0 < b.strength < c.strength < a.strength == 1
    assert [mark.text for mark in scene(Cards(model))["scale"]] == ["0%", "25.0% overall", "100%"]


def test_a_rare_class_stands_out_where_it_is_far_above_its_overall_rate():
    rates = np.array([[0.9983, 0.0017], [0.9, 0.1], [0.999, 0.001]])
    column = Column(name="fraud", kind="category", levels=("no", "yes"))
    target = Target(column=column, task="classification", classes=column.levels, positive=1)
    overall, risky, safer = map(Scale(target, rates, np.ones(3, bool)).figure, rates)
    assert (overall.text, risky.text) == ("0.17%", "10.0%")
    assert risky.tint.strength > 0.8 > 0.4 > safer.tint.strength


def test_test_figures_are_those_of_the_test_rows(churn):
    model = churn.model()
    # Eight rows of plan a that stay; of plan b, three that leave and one that stays.
    test = Tally.of(model.tree, churn.prepared().train.take(np.array([*range(8), 40, 41, 42, 60])))
    hidden = np.array([False, True, False, False])
    cards = cards_by_id(Cards(model, test=test, withheld_tests=hidden))
    shown = [texts(card, "test", "test_rows") for card in cards.values()]
    assert shown == [["25.0%", "12"], ["–", "–"], ["75.0%", "4"], ["–", "0"]]
    assert "8" not in cards["r.0"]["summary"].replace("0.0% to 8.8%", "")  # Wilson's, of 0 in 40.
    assert "test" not in scene(Cards(model))["views"]


def test_a_regression_s_test_means_agree_with_pandas():
    x = np.arange(200) % 2
    frame = pd.DataFrame({"x": x, "y": 500 * x + np.arange(200) + 0.5})
    study = grown(frame, preparation__test_size=0.3)
    model, test = study.model(), study.prepared().test
    cards = cards_by_id(Cards(model, test=Tally.of(model.tree, test)))
    means = pd.Series(test.y).groupby(test.X[:, 0]).mean()
    shown = [float(texts(cards[id], "test")[0]) for id in ("r.0", "r.1")]
    assert shown == pytest.approx(means.tolist(), abs=0.5)


def test_a_withheld_node_gives_away_no_figure_and_no_colour():
    def drawn(outlier):
        frame = pd.DataFrame(
            {"x": [0] * 6 + [1] * 6 + [2], "y": [10.5] * 6 + [20.5] * 6 + [outlier]}
        )
        model = grown(frame, preparation__task="regression").model()
        withheld = model.tree.rows == 1
        return whole_scene(Cards(model, withheld=withheld, impurities=False))

    drawing = drawn(987.5)
    assert "987" not in json.dumps(drawing)
    assert "988" not in json.dumps(drawing)
    assert drawing["cards"][2] == drawn(5_000.5)["cards"][2]
    assert drawing["cards"][2].keys().isdisjoint({"figures", "flow", "chart", "rate"})


def test_a_weighted_leaf_shows_real_counts_and_why_the_smaller_class_wins(cases):
    model = grown(cases / "class_weights.csv", growth__class_weight="balanced").model()
    leaf = cards_by_id(Cards(model))["r.1"]
    assert [leaf["title"], *texts(leaf, "lead", "counts")] == ["fraud", "40.0%", "2 fraud · 3 ok"]
    assert "weighs 9 times as much as a row of ok" in leaf["note"]  # 18 ok rows to 2 frauds
    assert leaf["colour"] == HIGH


def test_a_cut_off_is_named_where_it_makes_the_smaller_class_win(cases):
    study = grown(cases / "class_weights.csv", cutoff=0.3, preparation__positive="fraud")
    leaf = cards_by_id(Cards(study.model()))["r.1"]
    assert leaf["title"] == "fraud"
    assert "cut-off predicts fraud from a share of 30% up" in leaf["note"]


def test_a_question_and_its_edges_are_in_the_column_s_words(cases):
    cards = cards_by_id(Cards(grown(cases / "missing_predicts.csv").model()))
    assert cards["r"]["title"] == "income is missing?"
    assert {cards[id]["edge"]: cards[id]["title"] for id in ("r.0", "r.1")}["missing"] == "refer"
    assert cards["r.0"]["flow"] + cards["r.1"]["flow"] == pytest.approx(1, abs=1e-3)


def test_the_parts_of_a_node_s_rule_select_exactly_its_rows(large):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2_000, 3)), columns=["a", "b", "y"])
    path = large.tree.path(int(np.flatnonzero(large.tree.depth == 9)[0]))
    cards = cards_by_id(Cards(large), selected=path)
    steps = [cards[card_id(path[:depth])] for depth in range(1, 10)]
    parts = {card["column"]: card["merged"] for card in steps}
    query = " and ".join(parts.values()).replace("≤", "<=")
    assert texts(steps[-1], "rows") == [f"{len(frame.query(query)):,}"]


def test_a_large_tree_sends_a_bounded_part_with_the_nodes_in_focus(large):
    tree = large.tree
    deepest, other = tree.leaves[-1], tree.leaves[len(tree.leaves) // 2]
    assert len(cards_by_id(Cards(large))) <= 66
    cards = cards_by_id(Cards(large), selected=tree.path(deepest), lit=other)
    assert {card_id(tree.path(deepest)), card_id(tree.path(other))} <= cards.keys()
    assert len(cards) <= 66 + 12 * tree.depth.max() < len(tree) / 5
    assert all(id.rpartition(".")[0] in cards for id in cards if id != "r")
    assert cards["r"]["leaves"] == 2_000


def test_opening_a_node_sends_the_two_levels_below_it(large):
    cards = cards_by_id(Cards(large))
    closed = next(
        id for id, card in cards.items() if card.get("leaves", 0) > 8 and f"{id}.0" not in cards
    )
    more = cards_by_id(Cards(large), opened={closed: 8, "r.9.9": 8})
    below = {len(path_of(id)) - len(path_of(closed)) for id in more if id.startswith(f"{closed}.")}
    assert below == {1, 2}


def test_a_search_lists_every_split_on_a_column_and_sends_the_next(large):
    tree = large.tree
    asking = np.flatnonzero(~tree.is_leaf & (tree.splits.column == 1))
    paths = [tree.path(node) for node in sorted(asking, key=lambda node: -tree.rows[node])]
    assert scene(Cards(large), sought="b")["found"] == list(map(card_id, paths))
    sent = cards_by_id(Cards(large), sought="b", selected=paths[500], most=1)
    assert set(map(card_id, paths[499:502])) <= sent.keys()
    assert len(sent) < 400


def test_a_leaf_s_interval_allows_for_weights_or_is_left_out():
    frame = pd.DataFrame({"x": [0, 1] * 40, "w": [1, 1, 1, 1, 9, 9, 1, 1] * 10})
    study = grown(frame.assign(y=[*"abababba"] * 10), preparation__weight="w")
    model, table = study.model(), interval_segments(study)
    rates = model.objective.summarise(table.training)
    cards = cards_by_id(Cards(model, segments=table))
    assert [cards[id]["chart"]["low"] for id in ("r.0", "r.1")] == pytest.approx(rates.low, 1e-5)
    assert cards["r"]["chart"]["low"] is None
    assert cards_by_id(Cards(model))["r.0"]["chart"]["low"] is None


def test_leaves_read_act_or_leave_once_money_is_set(churn):
    model = churn.model().with_decision_rule(None, Costs.of_money(100, 42))
    actions = [card.get("action") for card in cards_by_id(Cards(model)).values()]
    assert actions == [None, "Leave", "Leave", "Act"]  # Rates of 0%, 40% and 45% against 42%.


@pytest.mark.parametrize("classes", [2, 3, 0])
def test_a_split_s_distribution_holds_its_rows_on_the_right_sides_of_the_cut(classes):
    table = mixed_table(2, classes=classes).assign(whole=np.arange(240) * 7 % 45)
    fit = grown(table, preparation__target="outcome").fit()
    tree = fit.full
    for node in np.flatnonzero(~tree.is_leaf):
        found = distribution(TreeModel(fit.train.schema, tree), node, fit.train)
        json.dumps(found, allow_nan=False)
        rows = np.array([heights for _, heights in found.bars])
        assert rows.sum() == tree.rows[node]
        if classes:
            by_class = dict(zip(fit.train.schema.target.classes, tree.counts[node], strict=True))
            assert rows.sum(axis=0).tolist() == [
                by_class[name.removeprefix("outcome = ")] for name, _ in found.series
            ]
        ((at, _),) = found.cuts
        assert rows[: round(at)].sum() == tree.rows[tree.children(node)[0]]


def test_long_names_that_share_a_beginning_show_what_differs():
    seen, rank = "Which of these films have you seen?: ", "Please rank the films in order: "
    names = [f"{start}Episode {n}" for start in (seen, rank) for n in ("I", "II")]
    others = ["tenure", "Are you familiar with the Expanded Universe?"]
    assert short_names([*names, *others]) == [
        *(f"{s}… Episode {n}" for s in ("Which of these", "Please rank the") for n in ("I", "II")),
        *others,
    ]
    twins = [f"Please rate the {what} of our shop in: {at}" for what in "ab" for at in ("X", "Y")]
    assert len(set(short_names([name.replace("our", "our little") for name in twins]))) == 4


def test_cut_nodes_are_leaves_that_count_what_was_pruned(large):
    tree = large.tree
    cut = tree.depth == 2
    pruned = tree.collapse(cut)
    named = large.with_names(large.naming(3, "Loyal"))
    drawing = scene(Cards(named, cut), selected=tree.path(tree.leaves[-1]))
    leaves = [card for card in drawing["cards"] if card["kind"] == "leaf"]
    assert len(drawing["cards"]) == len(pruned)
    assert [card["id"] for card in leaves] == [card_id(pruned.path(n)) for n in pruned.leaves]
    assert sum(card.get("pruned", 1) for card in leaves) == 2_000
    assert [card["label"][1] for card in leaves[:2]] == ["Loyal", ""]
    assert [card["label"][0] for card in leaves] == large.numbers[3:7].tolist()
    assert drawing["selected"] == card_id(tree.path(tree.leaves[-1])[:2])


def test_a_node_that_a_later_step_splits_is_no_leaf():
    frame = pd.DataFrame({"x": range(12), "y": [*"aaaaaabbbccc"]})
    model = grown(frame).model()
    first_step = replace(model, tree=model.tree.collapse(model.tree.depth == 1))
    cards = cards_by_id(Cards(first_step, finished=model.tree))
    assert [(cards[id]["kind"], cards[id]["title"]) for id in ("r.0", "r.1")] == [
        ("leaf", "a"),
        ("unsplit", "not split yet"),
    ]


def test_many_branches_and_many_classes_are_sent_a_few_at_a_time():
    names = np.repeat([f"k{n:02}" for n in range(50)], 4)
    frame = pd.DataFrame({"kind": names, "label": names + "!"})
    model = grown(frame, growth__categories="multiway", growth__level_penalty=False).model()
    cards = cards_by_id(Cards(model), selected=(40,))
    assert set(cards) == {"r", "r.40", *(f"r.{branch}" for branch in range(20))}
    assert cards["r"]["branches"] == 50
    assert "4 k05!, 176 of other classes" in cards["r"]["summary"]
    assert len(cards_by_id(Cards(model), opened={"r": 40})) == 41


def test_an_edge_names_only_the_levels_that_can_reach_it():
    frame = pd.DataFrame(
        {"plan": ["a"] * 9 + ["b"] * 3 + ["c"] * 2, "y": [0] * 9 + [90] * 3 + [99] * 2}
    )
    cards = cards_by_id(Cards(grown(frame, preparation__task="regression").model()))
    below = next(id for id, card in cards.items() if id != "r" and card["kind"] == "split")
    assert {cards[f"{below}.{branch}"]["edge"] for branch in (0, 1)} == {"b", "c"}
    assert cards[below]["title"] in ("plan is b?", "plan is c?")


def test_a_branch_that_is_mostly_gaps_says_so():
    debt = [np.nan] * 8 + [50.5] * 2 + [10.5] * 9 + [np.nan]
    model = grown(pd.DataFrame({"debt": debt, "bad": [*"y" * 10, *"n" * 10]})).model()
    cards = cards_by_id(Cards(model))
    assert cards["r.1"]["condition"] == "debt is missing (9 rows), or > 30.5"
    assert cards["r.0"]["condition"] == "debt ≤ 30.5"
    in_a_report = cards_by_id(Cards(model, withheld=model.tree.rows < 2))
    assert in_a_report["r.1"]["edge"] == "missing (mostly), or > 30.5"


def test_each_of_several_targets_has_a_line(churn):
    model = churn.model()
    tree = model.tree
    spend = View(np.zeros((4, 0), int), np.array([[50.0], [20], [60], [90]]), np.ones(4))
    both = replace(
        tree, views=(View(tree.counts, tree.value, tree.impurity), spend), importance=(1, 1)
    )
    targets = (
        model.schema.target,
        Target(column=Column(name="spend", kind="number"), task="regression"),
    )
    drawing = scene(Cards(replace(model, tree=both, schema=model.schema.replace(targets=targets))))
    lines = drawing["views"]["rate"]["lines"]
    shown = dict(zip(lines.values(), texts(drawing["cards"][3], *lines), strict=True))
    assert shown == {"left": "45.0%", "spend": "90", "of rows": "20.0%"}
