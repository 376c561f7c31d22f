"""What a model reviewer asks for beyond the scores: calibration, deciles and monotone effects.

It is all computed from figures that a `Disclosure` shows, so it needs no rows.
"""

from typing import Literal, NamedTuple

import numpy as np

from ..objective.summary import LeafSums
from ..tree.growth import Growth
from ..tree.model import TreeModel
from ..tree.monotone import broken_effects
from ..types import Floats
from .disclosure import Disclosure
from .subgroups import Calibration, calibration_bins

Direction = Literal["rises", "falls", "both", "none"]
DECILES = 10


class Deciles(NamedTuple):
    """Tenths of the rows, by their weights and exposure, from the highest prediction down."""

    rows: Floats
    predicted: Floats
    observed: Floats
    lift: Floats
    captured: Floats
    """A running total. These two are NaN where shares of the total mean nothing."""


def deciles(shown: Disclosure) -> Deciles | None:
    """None where segments cannot be ranked.

    A segment that lies across a boundary is shared out, as a random order within it would be on
    average. Withheld segments count as one, at their training rate.
    """
    segments, sums, pooled = shown.segments, shown.sums, shown.pooled
    if not shown.model.objective.has_one_scale or len(segments) == 1 or pooled.all():
        return None
    predicted = shown.model.expected_rates[segments.nodes]
    if pooled.any():
        predicted[pooled] = np.average(segments.trained.rate[pooled], 0, segments.share[pooled])
    rank, weight = np.unique(-predicted, return_inverse=True)[1], np.array(sums.weight)

    def running(amounts: Floats) -> Floats:
        return np.append(0, np.bincount(rank, amounts).cumsum())

    def by_decile(amounts: Floats) -> Floats:
        ends = np.linspace(0, weight.sum(), DECILES + 1)
        return np.diff(np.interp(ends, running(weight), running(amounts)))

    known = weight * (np.array(sums.units) > 0)  # Rows may all have been watched too briefly.
    hits, known_weight = by_decile(known * sums.rate), by_decile(known)
    total = hits.sum() if shown.gains and hits.sum() > 0 else np.nan
    observed = hits / np.where(known_weight > 0, known_weight, np.nan)
    return Deciles(
        rows=by_decile(np.array(sums.rows, np.float64)),
        predicted=by_decile(predicted * weight) / by_decile(weight),
        observed=observed,
        lift=observed * known.sum() / total,
        captured=hits.cumsum() / total,
    )


def calibration(shown: Disclosure) -> Calibration | None:
    """As on the rows themselves, but without the withheld segments. None if that leaves none."""
    segments, sums = shown.segments, shown.sums
    if not (kept := ~shown.pooled & (np.array(sums.units) > 0)).any():
        return None
    predicted = shown.model.tree.value[segments.nodes, segments.subjects][kept]
    rows, weight, rate, variance, units = np.array(
        [sums.rows, sums.weight, sums.rate, sums.variance, sums.units]
    )[:, kept]
    bins = calibration_bins(predicted, weight)
    share = weight / np.bincount(bins, weight)[bins]
    by_bin = LeafSums(
        rows=np.bincount(bins, rows).tolist(),
        weight=np.bincount(bins, weight).tolist(),
        rate=np.bincount(bins, share * rate).tolist(),
        variance=np.bincount(bins, share**2 * variance).tolist(),
        units=(1 / np.bincount(bins, share**2 / units)).round(6).tolist(),
        weight_scale=sums.weight_scale,
    )
    mean_predicted = np.bincount(bins, share * predicted).astype(np.float64)
    return Calibration.of_sums(shown.model.objective, mean_predicted, by_bin)


def directions(model: TreeModel) -> dict[str, Direction]:
    """How the prediction moves as each ordered column of the tree grows, all else equal."""
    columns = [model.schema.columns[position] for position in model.tree.asked]
    names = tuple(column.name for column in columns if column.continuous or column.ordered)
    falls = broken_effects(model.tree, model.schema, Growth(increasing=names))
    rises = broken_effects(model.tree, model.schema, Growth(decreasing=names))

    def direction(name: str) -> Direction:
        if name in rises:
            return "both" if name in falls else "rises"
        return "falls" if name in falls else "none"

    return {name: direction(name) for name in names}
