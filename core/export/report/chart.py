"""Where the points of the report's one chart go: score against the size of the tree."""

from dataclasses import dataclass

import numpy as np

from ...present.scores import spell
from .evidence import Size


@dataclass(frozen=True)
class Chart:
    """Positions are percentages from the top left, so that text keeps its size on any screen."""

    points: list[tuple[float, float]]
    chosen: tuple[float, float]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def size_chart(curve: tuple[Size, ...], chosen: int, figure: str) -> Chart | None:
    if len(curve) < 2:
        return None
    leaves, scores = np.array([(size.leaves, size.score) for size in curve]).T
    low, high = scores.min(), scores.max()

    def x(size: float) -> float:
        return round(float(np.interp(np.log(size), np.log(leaves[[0, -1]]), [0, 100])), 2)

    def y(score: float) -> float:
        return round(float(np.interp(score, [low, high], [100, 0])), 2)

    round_sizes = np.outer(10 ** np.arange(8), [1, 2, 5]).ravel()
    sizes = round_sizes[(leaves[0] <= round_sizes) & (round_sizes <= leaves[-1])]
    sizes = sizes if len(sizes) <= 7 else sizes[::3]
    return Chart(
        points=[(x(size), y(score)) for size, score in zip(leaves, scores, strict=True)],
        chosen=(x(chosen), y(scores[np.abs(leaves - chosen).argmin()])),
        x_ticks=[(x(size), f"{size:,.0f}") for size in sizes],
        y_ticks=[(y(at), spell(figure, at)) for at in np.unique(np.linspace(low, high, 3))],
    )
