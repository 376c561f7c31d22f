import io
import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from core.errors import UserError
from core.export.dot import to_dot
from core.export.images import font_notes, to_image
from core.library.model import Model
from core.present.drawing.cards import Cards
from core.present.drawing.picture import to_svg
from core.wording import in_reading_order
from tests.fitted_trees import AWKWARD, grown, mixed_table

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [text.text or "" for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def numbers(transform):
    return [float(number) for number in re.findall(r"-?[\d.]+", transform)]


def boxes(svg):
    """Each node's left, top, right and bottom in the picture, and the scale of the drawing."""
    tree = ElementTree.fromstring(svg)[-1]
    left, top, scale = numbers(tree.get("transform"))
    found = []
    for node in tree.findall(f"{SVG}g[@data-id]"):
        (x, y), body = numbers(node.get("transform")), node.find("*[@class='body']")
        if route := body.get("d"):  # A block: the part that holds its words.
            width, height = (float(re.search(f"{way}([\\d.]+)", route)[1]) for way in "HV")
        else:
            y += float(body.get("y"))
            width, height = float(body.get("width")), float(body.get("height"))
        found.append(np.array([x, y, x + width, y + height]) * scale + [left, top, left, top])
    return np.array(found), scale


def our_own(model):
    return to_svg(Cards(model))


def through_graphviz(model):
    graph = pytest.importorskip("pygraphviz").AGraph(string=to_dot(model))
    return graph.draw(format="svg", prog="dot")


@pytest.mark.parametrize("draw", [our_own, through_graphviz])
def test_names_and_labels_appear_as_typed(draw, cases):
    drawn = " ".join(texts(draw(grown(cases / "special_characters.csv").model())))
    for typed in ("R&D <spend>", 'pipe 3" \\', "<5 kg", "A&B", '"top" >20'):
        assert typed in drawn

    labels = [*AWKWARD, '\\"', "<b>"]
    frame = pd.DataFrame({"x": [n / 2 for n in range(len(labels))] * 2, "y": labels * 2})
    assert set(labels) <= set(texts(draw(grown(frame).model())))


def test_a_control_code_does_not_break_the_svg(cases):
    study = grown(cases / "class_order.csv", reading__names=["be\x07ll"])
    assert any("be\ufffdll" in text for text in texts(our_own(study.model())))


@pytest.mark.parametrize("leaves", [1, 2, 5, 12, 20, 60])
@pytest.mark.parametrize(("classes", "categories"), [(2, "subset"), (3, "multiway"), (0, "subset")])
def test_every_node_is_inside_the_picture_and_none_overlap(leaves, classes, categories):
    table = mixed_table(leaves, rows=150, classes=classes)
    model = grown(table, growth__categories=categories, leaves=leaves).model()
    svg = our_own(model)
    placed, scale = boxes(svg)
    size = [float(ElementTree.fromstring(svg).get(side)) for side in ("width", "height")]
    assert len(placed) == len(model.tree)
    assert scale >= 1
    assert (placed[:, :2] >= 0).all()
    assert (placed[:, 2:] <= size).all()
    assert not any(((a[:2] < b[2:]) & (b[:2] < a[2:])).all() for a, b in combinations(placed, 2))


def test_a_slide_keeps_its_shape_and_large_type_and_says_what_it_folds():
    model = grown(mixed_table(0, classes=2)).model()
    svg = to_svg(Cards(model), slide=True)
    assert ElementTree.fromstring(svg).get("viewBox") == "0 0 1280 720"
    assert 12 * boxes(svg)[1] >= 18
    folded = [int(text.split()[1]) for text in texts(svg) if re.fullmatch(r"\+ \d+ leaves", text)]
    drawn = sum("Predicts" in (title.text or "") for title in ElementTree.fromstring(svg).iter())
    assert folded
    assert sum(folded) + drawn == model.tree.n_leaves


def test_a_picture_shows_what_was_chosen():
    frame = pd.DataFrame({"x": [0.5] * 4 + [1.5] * 4, "y": [*"aaabbbbb"]})
    model = grown(frame).model()
    cards = Cards(model.with_names(model.naming(1, "Keen")))
    assert {"37.5%", "75.0%"} <= set(texts(to_svg(cards)))
    assert "#2 Keen" in " ".join(texts(to_svg(cards)))
    assert {"0.469", "0.375"} <= set(texts(to_svg(cards, "impurity")))  # 1 - (3/8)² - (5/8)²
    assert "3 a 1 b" in " ".join(texts(to_svg(cards, "counts")))
    with pytest.raises(UserError, match="Choose from rate, counts, impurity"):
        to_svg(cards, "test")


def test_dot_has_every_node():
    model = grown(mixed_table(0, rows=80)).model()
    assert to_dot(model).count(" -> ") == len(model.tree) - 1


def test_png_and_pdf_hold_their_text(cases):
    cards = Cards(grown(cases / "special_characters.csv").model())
    image = Image.open(io.BytesIO(to_image(cards, "png"))).convert("L")
    assert image.size == (2560, 1440)
    heading = np.asarray(image)[40:110, 70:700]
    assert 0.05 < (heading < 100).mean() < 0.5
    pdf = to_image(cards, "pdf")
    assert pdf.startswith(b"%PDF")
    assert b"/FontFile" in pdf


def test_a_very_deep_tree_is_folded_at_forty_levels():
    steps = np.arange(400)
    svg = our_own(grown(pd.DataFrame({"x": steps, "y": steps % 2})).model())
    assert "+ 360 leaves" in texts(svg)


def test_a_sign_and_a_number_after_a_hebrew_name_keep_their_order():
    frame = pd.DataFrame({"יתרה בחשבון": [-4.5, -2.5] * 10, "y": ["a", "b"] * 10})
    named = [text for text in texts(our_own(grown(frame).model())) if "יתרה" in text]
    assert named
    assert all("יתרה בחשבון\u200e" in text for text in named)
    assert in_reading_order("-3.5 < رصيد ≤ 2 and x") == "-3.5 < رصيد\u200e ≤ 2 and x"


@pytest.mark.parametrize(("label", "notes"), [("Ωμέγα ж", 0), ("\U00016e40\U00016e41", 1)])
def test_a_script_without_a_font_gets_a_note(label, notes):
    found = font_notes(grown(pd.DataFrame({"x": [label, "b"] * 10, "y": ["a", "b"] * 10})).model())
    assert [label[0] in note and "no font" in note for note in found] == [True] * notes


def test_a_model_warns_of_a_script_without_a_font():
    model = Model(grown(pd.DataFrame({"x": ["\U00016e40", "b"] * 10, "y": ["a", "b"] * 10})))
    with pytest.warns(UserWarning, match="no font"):
        model.export("png")
