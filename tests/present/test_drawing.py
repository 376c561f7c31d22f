import numpy as np
import pandas as pd
import pytest

from core.present.drawing.cards import Cards, card_id, path_of
from core.present.drawing.scene import scene
from core.present.style import class_colour
from core.wording import percent
from tests.handovers import grown


def cards_by_id(cards, **options):
    return {card["id"]: card for card in scene(cards, height=500, **options)["cards"]}


@pytest.fixture(scope="module")
def large():
    """Each of 2,000 rows in a leaf of its own."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2_000, 3)), columns=["a", "b", "y"])
    return grown(frame).model()


def test_a_weighted_leaf_shows_real_counts_and_why_the_smaller_class_wins(cases):
    model = grown(cases / "class_weights.csv", growth__class_weight="balanced").model()
    leaf = cards_by_id(Cards(model))["r.1"]
    classes = model.schema.target.classes
    assert {classes[k]: rows for k, rows in leaf["counts"]} == {"fraud": 2, "ok": 3}
    assert (leaf["title"], leaf["share"], leaf["size"]) == ("fraud", "85.7% weighted", "5 rows")
    assert "weighs 9 times as much as a row of ok" in leaf["note"]  # 18 ok rows to 2 frauds
    assert leaf["colour"] == class_colour(classes.index("fraud"))


def test_a_cut_off_is_named_where_it_makes_the_smaller_class_win(cases):
    workspace = grown(cases / "class_weights.csv", cutoff=0.3, preparation__positive="fraud")
    leaf = cards_by_id(Cards(workspace.model()))["r.1"]
    assert (leaf["title"], leaf["share"]) == ("fraud", "40%")
    assert "cut-off predicts fraud from a share of 30% up" in leaf["note"]


def test_a_question_and_its_edges_are_in_the_column_s_words(cases):
    cards = cards_by_id(Cards(grown(cases / "missing_predicts.csv").model()))
    assert cards["r"]["title"] == "income is missing?"
    assert {cards[id]["edge"]: cards[id]["title"] for id in ("r.0", "r.1")}["missing"] == "refer"
    assert cards["r.0"]["flow"] + cards["r.1"]["flow"] == pytest.approx(1, abs=1e-3)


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
    closed = next(id for id, card in cards.items() if card["leaves"] > 8 and f"{id}.0" not in cards)
    more = cards_by_id(Cards(large), opened={closed: 8, "r.9.9": 8})
    below = {len(path_of(id)) - len(path_of(closed)) for id in more if id.startswith(f"{closed}.")}
    assert below == {1, 2}


def test_cut_nodes_are_leaves_over_one_grey_level(large):
    tree = large.tree
    cut = tree.depth == 2
    drawing = scene(Cards(large, cut), height=500, selected=tree.path(tree.leaves[-1]))
    pruned = tree.collapse(cut)
    by_kind = pd.DataFrame(drawing["cards"]).groupby("kind")["id"].agg(set)
    assert by_kind["leaf"] == {card_id(pruned.path(leaf)) for leaf in pruned.leaves}
    assert by_kind["cut"] == {card_id(tree.path(n)) for n in np.flatnonzero(tree.depth == 3)}
    assert drawing["cards"][0]["leaves"] == pruned.n_leaves
    assert drawing["selected"] == card_id(tree.path(tree.leaves[-1])[:2])


def test_many_branches_and_many_classes_are_sent_a_few_at_a_time():
    names = np.repeat([f"k{n:02}" for n in range(50)], 4)
    frame = pd.DataFrame({"kind": names, "label": names + "!"})
    model = grown(frame, growth__categories="multiway", growth__level_penalty=False).model()
    cards = cards_by_id(Cards(model), selected=(40,))
    assert set(cards) == {"r", "r.40", *(f"r.{branch}" for branch in range(8))}
    assert (cards["r"]["branches"], len(cards["r"]["counts"]), cards["r"]["other_rows"]) == (
        50,
        6,
        176,
    )
    assert len(cards_by_id(Cards(model), opened={"r": 16})) == 17


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1e-5, "0.001%"), (6 / 7, "85.7%"), (0.99999, "99.999%"), (1, "100%")],
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert percent(share) == text


def test_an_edge_names_only_the_levels_that_can_reach_it():
    frame = pd.DataFrame(
        {"plan": ["a"] * 9 + ["b"] * 3 + ["c"] * 2, "y": [0] * 9 + [90] * 3 + [99] * 2}
    )
    cards = cards_by_id(Cards(grown(frame, preparation__task="regression").model()))
    below = next(id for id, card in cards.items() if id != "r" and card["kind"] == "split")
    assert {cards[f"{below}.{branch}"]["edge"] for branch in (0, 1)} == {"b", "c"}
    assert cards[below]["title"] in ("plan is b?", "plan is c?")
