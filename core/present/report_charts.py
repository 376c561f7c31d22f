"""The charts of the report and the slides, as data, without the withheld segments."""

import numpy as np

from ..analysis import validation
from ..analysis.disclosure import TOGETHER, Disclosure
from ..analysis.evidence import Pruning
from ..objective import METRICS
from ..objective.chart import Chart, Series
from ..objective.scores import Curve
from ..tree.model import TreeModel
from .report import gains_in_words


def gains_chart(shown: Disclosure) -> Chart | None:
    if not (gains := shown.gains):
        return None
    words, ends = shown.model.words, np.arange(2.0)
    curve = Curve.thinned(np.append(0, gains.share), np.append(0, gains.captured))
    return Chart(
        gains_in_words(shown),
        [
            Series("Best segments first", np.array(curve.x), np.array(curve.y)),
            Series("At random", ends, ends, "reference"),
        ],
        f"Share of the {gains.side} {words.weight_name} taken",
        f"Share of the {words.hits_name}",
        "percent",
        "percent",
        "Segments with a withheld figure are taken together." if TOGETHER in gains.steps else "",
    )


def own_charts(shown: Disclosure) -> list[Chart]:
    """The objective's own, such as survival curves or the Qini curve."""
    segments, sums = shown.segments, shown.sums
    # An objective leaves out what rests on too few rows, so that is what withheld segments get.
    sums = sums.replace(rows=np.where(shown.pooled, np.minimum(sums.rows, 1), sums.rows).tolist())
    names = [shown.model.title(node) for node in segments.nodes]
    return shown.model.objective.segment_charts(
        sums, segments.trained.rate, names, shown.side, shown.least
    )


def calibration_chart(shown: Disclosure) -> Chart | None:
    if not (found := validation.calibration(shown)):
        return None
    objective, (rate, low, high) = shown.model.objective, found.actual
    ends = np.array([min(*found.predicted, *rate), max(*found.predicted, *rate)])
    series = [
        Series("Groups, with 95% intervals", found.predicted, rate, "points", (low, high)),
        Series("As predicted", ends, ends, "reference"),
    ]
    axes = f"Predicted {objective.measure}", f"Observed {objective.measure}"
    return Chart("", series, *axes, objective.measure_format, objective.measure_format)


def size_chart(pruning: Pruning, model: TreeModel) -> Chart | None:
    """The cross-validated score of each size, which is meant for a logarithmic axis."""
    if len(pruning.curve) < 2:
        return None
    metric = METRICS[pruning.metric or model.objective.metrics[0].name]
    leaves, scores = np.array([(size.leaves, size.score) for size in pruning.curve]).T
    chosen = np.array([model.tree.n_leaves])
    series = [
        Series("Each size", leaves, scores),
        Series("This tree", chosen, np.interp(np.log(chosen), np.log(leaves), scores), "points"),
    ]
    caption = (
        "Forecasts were judged by how sure they were as well as by being right, so the best size "
        "need not be the highest point."
    )
    return Chart(
        f"{metric.label} in the trials, by number of segments",
        series,
        "Segments",
        metric.label,
        y_format=metric.format,
        caption=caption if model.objective.predicts_classes else "",
    )
