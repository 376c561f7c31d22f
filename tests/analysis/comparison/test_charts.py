import numpy as np
import pandas as pd
import pytest

from core.present.comparison import charts
from core.study import comparison

LINEAR = {"comparison.rivals": ["linear_svm"]}


def by_name(figure):
    return {trace.name: trace for trace in figure.data}


def test_each_lead_stands_beside_its_model_with_its_interval(study_of, simulated):
    found = comparison.compare(study_of(simulated(), LINEAR))
    figure = charts.verdict_figure(found)
    drawn = {
        figure.layout.yaxis.ticktext[y].strip(): (x - minus, x, x + plus, trace.name)
        for trace in figure.data[:-1]
        for x, y, minus, plus in zip(
            trace.x, trace.y, trace.error_x.arrayminus, trace.error_x.array, strict=True
        )
    }
    for one in found.models[1:-1]:
        lead = found.tree.evaluation.scores.accuracy - one.evaluation.scores.accuracy
        low, high = one.difference.interval
        assert drawn[f"vs {one.name}"][:3] == pytest.approx((100 * low, 100 * lead, 100 * high))
    assert "vs Baseline" not in drawn
    assert figure.data[-1].text[0].endswith("off this scale")


def test_rows_that_overlap_show_their_mix(study_of):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 6, (400, 4)), columns=list("abcd"))
    frame["tilt"] = np.where(frame["a"] * frame["c"] > frame["b"] * frame["d"], "left", "right")
    study = study_of(frame, LINEAR)
    plane = comparison.plane(study, (0, 1))
    boundary = comparison.boundary(study, comparison.tree_settings(study.settings), (0, 1))
    figure = charts.boundary_figure(plane, boundary)
    places = []
    for code, name in enumerate(plane.data.schema.target.classes):
        places.append(np.column_stack([by_name(figure)[name].x, by_name(figure)[name].y]))
        assert places[-1].round().tolist() == plane.data.X[plane.data.y == code].tolist()
    assert len(np.unique(np.vstack(places).round(2), axis=0)) == len(plane.data)
    regions = np.array(figure.data[0].z)
    assert (regions[0, -1], regions[-1, 0]) == (0, 1)  # A heavy a tilts left, and b right.


def test_margins_are_the_svms(study_of, simulated):
    svm = comparison.compare(study_of(simulated(), LINEAR)).models[1].evaluation
    zones = by_name(charts.hinge_figure(svm.margins))
    assert sum(zones["Wrong side"].y) == round(72 * (1 - svm.scores.accuracy))
    assert sum(zones["No loss"].y) == svm.margins.no_loss
    assert np.interp([-1, 0, 2], zones["Loss"].x, zones["Loss"].y) == pytest.approx([2, 1, 0])


def test_bands_run_from_your_segments_to_the_other_trees(study_of, simulated):
    study = study_of(simulated(0), {"leaves": 2})
    other = study.set({"leaves": 16, "growth.min_samples_leaf": 2})
    trees = [comparison.tree_settings(one.settings) for one in (other, study)]
    sankey = charts.moves_figure(comparison.moves(study, *trees)).data[0]
    X, model = np.vstack([study.rows(side).X for side in study.sides]), study.model()
    leaving = pd.Series(sankey.link.value).groupby(np.array(sankey.node.label)[sankey.link.source])
    expected = pd.Series(
        f"{model.title(n)} · {model.label(n)}" for n in model.tree.apply(X)
    ).value_counts()
    assert leaving.sum().to_dict() == expected.to_dict()
    assert len(set(sankey.link.target)) == charts.MOST_SEGMENTS + 1
