"""Each model refitted on one or two columns, and asked about every point of a grid over them."""

from dataclasses import dataclass, replace

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Column
from ...errors import UserError
from ...tree.model import TreeModel
from ...types import Floats, Ints
from ..importance import impurity_importance
from ..sampling import stratified_sample
from .contestants import Contestant
from .learner import Trained
from .svm import EPSILON

MOST_ROWS = 1_000
STEPS = 100
CURVE_STEPS = 400
MOST_LEVELS = 25
ON_THE_MARGIN = 1e-3


@dataclass(frozen=True, eq=False)
class Plane:
    columns: tuple[int, ...]
    """Two for classes, or one for a regression curve."""
    data: Dataset
    """The rows that are fitted and drawn, with those columns alone."""
    complete_rows: int
    """The training rows that have a value in those columns, of which `data` may be a sample."""
    axes: tuple[Floats, ...]

    @staticmethod
    def of(train: Dataset, columns: tuple[int, ...], seed: int) -> "Plane":
        schema = train.schema.replace(columns=[train.schema.columns[at] for at in columns])
        narrow = replace(train, schema=schema, X=train.X.T[list(columns)].T, groups=None)
        drawable = np.flatnonzero((np.abs(narrow.X) < 1e100).all(axis=1))
        data = narrow.take(stratified_sample(narrow, drawable, MOST_ROWS, seed))
        if len(data) < 2 or np.ptp(data.y) == 0:
            raise UserError("Too few rows have values in these columns. Choose others.")
        steps = STEPS if train.n_classes else CURVE_STEPS
        axes = [_axis(column, data.X[:, at], steps) for at, column in enumerate(schema.columns)]
        return Plane(columns, data, len(drawable), tuple(axes))

    def grid(self) -> Dataset:
        """Every combination of the axes' values, with the first axis running fastest."""
        X = np.array([values.ravel() for values in np.meshgrid(*self.axes)]).T
        return Dataset(self.data.schema, X, np.zeros(len(X)), np.arange(len(X)))


@dataclass(frozen=True, eq=False)
class Boundary:
    name: str
    size: str
    converged: bool
    predicted: Floats
    """Second axis × first axis, or a curve along the only one."""
    margins: Floats | None = None
    """SVMs: 1 on a margin. With two classes, 0 on the boundary and -1 on the other margin."""
    support: Ints | None = None
    """SVMs: the plane's rows that hold the boundary in place."""
    tube: float | None = None
    """Regression SVMs: how far from the curve an error costs nothing."""


def draw_boundary(contestant: Contestant, plane: Plane) -> Boundary:
    data, grid = plane.data, plane.grid()
    trained = contestant.train(data, np.arange(len(data)))
    answers, shape = trained.answer(grid, grid.row_ids), [len(axis) for axis in plane.axes[::-1]]
    boundary = Boundary(
        contestant.name, trained.size, trained.converged, answers.predicted.reshape(shape)
    )
    if not contestant.kind.endswith("_svm"):
        return boundary
    if trained.support is not None:
        boundary = replace(boundary, support=trained.rows[trained.support])
    else:
        # A linear solver does not list them: they are the rows on a margin or past it.
        margins = _margins(trained, data)
        slack = margins - 1 if data.n_classes else EPSILON - np.abs(margins)
        boundary = replace(boundary, support=np.flatnonzero(slack <= ON_THE_MARGIN))
    if not data.n_classes:
        return replace(boundary, tube=EPSILON * float(data.y.std()))
    if any(column.kind == "category" for column in data.schema.columns):
        return boundary  # A line between two categories would stand for values that do not exist.
    sides = np.ones(len(grid)) if data.n_classes == 2 else answers.predicted
    return replace(boundary, margins=_margins(trained, replace(grid, y=sides)).reshape(shape))


def _margins(trained: Trained, data: Dataset) -> Floats:
    """Each row's narrowest margin over all the two-class problems that it takes part in."""
    answers = trained.answer(data, np.arange(len(data)))
    if data.n_classes > 2 and trained.support is None and answers.scores is not None:
        sides = np.where(np.arange(data.n_classes) == data.y[:, None], 1, -1)
        return (sides * answers.scores).min(axis=1)
    assert answers.margins is not None
    return answers.margins


def drawable_columns(model: TreeModel, svm_weights: dict[str, float]) -> list[int]:
    """Columns that fit on an axis: numbers first, by the tree's liking and then by the SVM's."""
    shares = {one.column: one.value for one in impurity_importance(model)}
    columns = model.schema.columns
    fitting = [at for at, column in enumerate(columns) if len(column.levels) <= MOST_LEVELS]

    def rank(at: int) -> tuple[bool, float, float]:
        name = columns[at].name
        return columns[at].kind == "category", -shares.get(name, 0), -abs(svm_weights.get(name, 0))

    return sorted(fitting, key=rank)


def _axis(column: Column, values: Floats, steps: int) -> Floats:
    if column.kind == "category":
        return np.arange(len(column.levels), dtype=np.float64)
    low, high = values.min(), values.max()
    # A few far outliers would squeeze all the other rows into a corner.
    inner_low, inner_high = np.quantile(values, [0.01, 0.99])
    if reach := (inner_high - inner_low) / 3:
        low, high = max(low, inner_low - reach), min(high, inner_high + reach)
    pad = 0.04 * (high - low) or 0.5
    return np.linspace(low - pad, high + pad, steps)
