from dataclasses import replace
from xml.etree import ElementTree

import pytest

from core.analysis.splits.arithmetic import Measure
from core.analysis.splits.calculator import calculate
from core.present.explore.curve import BOTTOM, LEFT, RIGHT, TOP, curve_svg


def test_the_node_and_its_branches_lie_at_their_share_and_entropy():
    division = replace(calculate("NNYYYNYN", "NNN | YY | YYN"), classes=("N", "<b>&"))
    picture = ElementTree.fromstring(curve_svg(division, 1, Measure("entropy")))
    dots = picture.findall("{*}circle")
    shares = [(float(dot.get("cx")) - LEFT) / (RIGHT - LEFT) for dot in dots]
    entropies = [(BOTTOM - float(dot.get("cy"))) / (BOTTOM - TOP) for dot in dots]
    assert shares == pytest.approx([0, 1, 2 / 3, 1 / 2], abs=1e-3)
    assert entropies == pytest.approx([0, 0, 0.9183, 1], abs=1e-3)
    assert "Share of <b>&" in [text.text for text in picture.findall("{*}text")]
