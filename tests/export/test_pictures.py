import io
from itertools import pairwise
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

from core.errors import UserError
from core.export import images
from core.export.dot import to_dot
from core.present.drawing import picture
from tests.handovers import AWKWARD, exported, grown, mixed_table

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def through_graphviz(model):
    graph = pytest.importorskip("pygraphviz").AGraph(string=to_dot(model))
    return graph.draw(format="svg", prog="dot")


@pytest.mark.parametrize("draw", [picture.to_svg, through_graphviz])
def test_names_and_labels_appear_as_typed(draw, cases):
    drawn = texts(draw(grown(cases / "special_characters.csv").model()))
    assert {"R&D <spend> ≤ 5?", 'pipe 3" \\ ≤ 4.5?', "<5 kg", "A&B", '"top" >20'} <= set(drawn)

    labels = [*AWKWARD, '\\"', "<b>"]
    frame = pd.DataFrame({"x": [n / 2 for n in range(len(labels))] * 2, "y": labels * 2})
    assert set(labels) <= set(texts(draw(grown(frame).model())))


def test_a_control_code_does_not_break_the_svg(cases):
    workspace = grown(cases / "class_order.csv", reading__names=["be\x07ll"])
    assert any("be\ufffdll" in text for text in texts(picture.to_svg(workspace.model())))


def test_the_svg_has_a_box_for_each_node_and_none_overlap():
    model = grown(mixed_table(0, rows=80), growth__categories="multiway").model()
    boxes = ElementTree.fromstring(picture.to_svg(model)).findall(f"./{SVG}g/{SVG}g/{SVG}g")
    places = sorted(tuple(map(float, box.get("transform")[10:-1].split()))[::-1] for box in boxes)
    assert len(places) == len(model.tree) > 20
    assert all(y != y2 or x2 - x >= picture.WIDTH for (y, x), (y2, x2) in pairwise(places))


def test_a_picture_of_part_of_a_tree_says_so():
    model = grown(mixed_table(0, rows=80)).model()
    assert to_dot(model).count("->") == len(model.tree) - 1
    assert "not all drawn" not in to_dot(model)
    assert to_dot(model, most=6).count("->") == 6
    assert "not all drawn" in to_dot(model, most=6)


def test_png_and_pdf(cases):
    pytest.importorskip("pygraphviz")
    workspace = grown(cases / "special_characters.csv")
    assert min(Image.open(io.BytesIO(exported(workspace, "png"))).size) > 300
    assert exported(workspace, "pdf").startswith(b"%PDF")


def test_without_the_extra_the_message_says_what_to_install(cases, monkeypatch):
    monkeypatch.setattr(images, "find_spec", lambda _: None)
    with pytest.raises(UserError, match="pip install"):
        exported(grown(cases / "class_order.csv"), "png")
