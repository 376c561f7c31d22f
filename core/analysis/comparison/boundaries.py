"""Decision boundaries and fitted curves, from models refitted on one or two columns."""

from dataclasses import dataclass, replace

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Column
from ...errors import UserError
from ...tree.model import TreeModel
from ...types import Floats, Ints
from ..importance import impurity_importance
from ..sampling import stratified_sample
from ..splits.node import weighted_means
from .evaluation import ComparedModel, ModelSettings
from .models import FitInfo, FittedModel, Learner
from .rival_settings import RivalSettings, criterion_of
from .svm import EPSILON

PLANE_ROWS = 1_000
BINNED_ROWS = 50_000
BINS = 15
PLANE_STEPS = 100
LINE_STEPS = 400
MOST_LEVELS = 25
ON_THE_MARGIN = 1e-3


@dataclass(frozen=True, eq=False)
class Plane:
    """Two columns for classes, or one for a regression curve, and a grid over them."""

    data: Dataset
    """The rows that are fitted and drawn, with those columns alone."""
    complete_rows: int
    """The training rows that have a value in those columns, of which `data` may be a sample."""
    axes: tuple[Floats, ...]
    is_binned: bool
    """Whether the rows are drawn as `binned_means`. One row's rate of events says too little."""

    @staticmethod
    def of(train: Dataset, columns: tuple[int, ...], seed: int) -> "Plane":
        schema = train.schema.replace(columns=[train.schema.columns[at] for at in columns])
        narrow = replace(train, schema=schema, X=train.X.T[list(columns)].T)
        drawable = np.flatnonzero((np.abs(narrow.X) < 1e100).all(axis=1))
        is_binned = criterion_of(schema.target) == "poisson"
        most = BINNED_ROWS if is_binned else PLANE_ROWS
        data = narrow.take(stratified_sample(narrow, drawable, most, seed))
        if len(data) < 2 or np.ptp(data.y) == 0:
            raise UserError("Too few rows have values in these columns. Choose others.")
        steps = PLANE_STEPS if train.n_classes else LINE_STEPS
        axes = [_axis(column, data.X[:, at], steps) for at, column in enumerate(schema.columns)]
        return Plane(data, len(drawable), tuple(axes), is_binned)

    def binned_means(self) -> tuple[Floats, Floats]:
        """The weighted means of the first column and of the response, in bins of that column.

        A bin is one value or, where there are many numbers, about an equal share of the rows.
        """
        x, weights = self.data.X[:, 0], self.data.row_weights
        edges = np.unique(x)
        if self.data.schema.columns[0].continuous and len(edges) > BINS:
            edges = np.quantile(x, np.arange(1, BINS) / BINS)
        bins = np.unique(np.searchsorted(edges, x), return_inverse=True)[1]
        return weighted_means(bins, x, weights, 0), weighted_means(bins, self.data.y, weights, 0)

    def grid(self) -> Dataset:
        """Every combination of the axes' values, with the first axis running fastest."""
        X = np.array([values.ravel() for values in np.meshgrid(*self.axes)]).T
        return Dataset(self.data.schema, X, np.zeros(len(X)), np.arange(len(X)))


def spacing(values: Floats) -> float:
    """The median distance between neighbouring values."""
    steps = np.diff(np.unique(values))
    return float(np.median(steps)) if len(steps) else 1.0


def _axis(column: Column, values: Floats, steps: int) -> Floats:
    if not column.continuous:
        return np.arange(len(column.levels), dtype=np.float64)
    low, high = values.min(), values.max()
    # A few far outliers would squeeze all the other rows into a corner.
    inner_low, inner_high = np.quantile(values, [0.01, 0.99])
    if reach := (inner_high - inner_low) / 3:
        low, high = max(low, inner_low - reach), min(high, inner_high + reach)
    pad = max(0.04 * (high - low), spacing(values) / 2)
    return np.linspace(low - pad, high + pad, steps)


def drawable_columns(model: TreeModel) -> dict[str, int]:
    """The name and position of each column that fits on an axis: numbers first, by importance."""
    shares = {one.column: one.value for one in impurity_importance(model)}
    columns = model.schema.columns
    fitting = [at for at, column in enumerate(columns) if len(column.levels) <= MOST_LEVELS]

    def rank(at: int) -> tuple[bool, float]:
        return not columns[at].continuous, -shares.get(columns[at].name, 0)

    return {columns[at].name: at for at in sorted(fitting, key=rank)}


def for_few_columns(compared: ComparedModel) -> ModelSettings:
    """The settings with which to refit a model on one or two columns.

    A gamma that suits all the inputs would give a straight line on so few. So a gamma that the
    user set keeps its ratio to the default, and a tuned one is replaced by the default.
    """
    model, info = compared.model, compared.evaluation.info
    if not isinstance(model, RivalSettings) or not info.default_gamma:
        return model
    factor = model.options.gamma / info.default_gamma if model.options.gamma else 1.0
    return model.replace(options=model.options.replace(gamma=None), gamma_factor=factor)


@dataclass(frozen=True, eq=False)
class Boundary:
    info: FitInfo
    predicted: Floats
    """Second axis × first axis, or a curve along the only one."""
    margins: Floats | None = None
    """SVMs: 1 on a margin. With two classes, 0 on the boundary and -1 on the other margin."""
    support: Ints | None = None
    """SVMs: the plane's rows that hold the boundary in place."""
    tube: float | None = None
    """Regression SVMs: how far from the curve an error costs nothing."""

    @staticmethod
    def of(learn: Learner, plane: Plane) -> "Boundary":
        data, grid = plane.data, plane.grid()
        fitted = learn(data, np.arange(len(data)))
        found, shape = fitted.predict(grid, grid.row_ids), [len(axis) for axis in plane.axes[::-1]]
        boundary = Boundary(fitted.info, found.predicted.reshape(shape))
        if found.margins is None:
            return boundary
        if fitted.support is not None:
            boundary = replace(boundary, support=fitted.rows[fitted.support])
        else:
            # A linear solver does not list them: they are the rows on a margin or past it.
            margins = _margins(fitted, data)
            slack = margins - 1 if data.n_classes else EPSILON - np.abs(margins)
            boundary = replace(boundary, support=np.flatnonzero(slack <= ON_THE_MARGIN))
        if not data.n_classes:
            return replace(boundary, tube=EPSILON * float(data.y.std()))
        if not all(column.continuous for column in data.schema.columns):
            return boundary  # A line between two categories stands for values that do not exist.
        sides = np.ones(len(grid)) if data.n_classes == 2 else found.predicted
        return replace(boundary, margins=_margins(fitted, replace(grid, y=sides)).reshape(shape))


def _margins(fitted: FittedModel, data: Dataset) -> Floats:
    """Each row's narrowest margin over all the two-class problems that it takes part in."""
    found = fitted.predict(data, np.arange(len(data)))
    if data.n_classes > 2 and fitted.support is None and found.scores is not None:
        sides = np.where(np.arange(data.n_classes) == data.y[:, None], 1, -1)
        return (sides * found.scores).min(axis=1)
    assert found.margins is not None
    return found.margins
