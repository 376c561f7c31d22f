"""What fitting any contestant gives, and what it says about some rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows that are ready for a library's estimator."""

    X: Floats
    y: Floats
    weights: Floats | None
    n_classes: int
    sampled: bool = False


@dataclass(frozen=True, eq=False)
class Fitted:
    """A library's fitted estimator, with what the contest reports about it."""

    estimator: Any
    size: str
    converged: bool = True
    notes: tuple[str, ...] = ()
    has_margins: bool = False
    by_pairs: bool = False
    """Whether it gives a column for each pair of classes, as libsvm does."""
    width: int = 1
    """The room that scoring one row takes, in inputs. It decides how many go in one call."""

    def score(self, X: Floats) -> Floats:
        """Numbers, decision values, or a column for each class that the estimator saw."""
        methods = ("decision_function", "predict_proba", "predict")
        return next(getattr(self.estimator, m) for m in methods if hasattr(self.estimator, m))(X)


@dataclass(frozen=True, eq=False)
class Answers:
    predicted: Floats
    """Encoded like `Dataset.y`."""
    scores: Floats | None = None
    """As `metrics.evaluate` takes them: one value a row for two classes, else one a class."""
    margins: Floats | None = None
    """SVMs: how far each row is on its own class's side or, for regression, its scaled error."""

    def take(self, rows: Ints) -> "Answers":
        arrays = (self.scores, self.margins)
        return Answers(self.predicted[rows], *(None if a is None else a[rows] for a in arrays))

    @staticmethod
    def join(parts: list["Answers"]) -> "Answers":
        def joined(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if any(a is None for a in arrays) else np.concatenate(arrays)

        return Answers(joined("predicted"), joined("scores"), joined("margins"))


@dataclass(frozen=True, eq=False)
class Trained:
    answer: Callable[[Dataset, Ints], Answers]
    rows: Ints
    """The rows that it learned from."""
    seconds: float
    size: str
    converged: bool = True
    notes: tuple[str, ...] = ()
    weights: tuple[tuple[str, float], ...] = ()
    """A linear SVM's inputs, each as its name and its weight."""
    support: Ints | None = None
    """An exact kernel SVM's support vectors, as positions in `rows`."""
