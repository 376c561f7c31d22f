"""Turning a library's raw output into answers about the table's own target."""

from dataclasses import dataclass

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...types import Floats, Ints
from .inputs import Inputs, in_chunks
from .learner import Answers, Fitted

NEVER = -1e30
"""The score of a class that a model never saw."""
UNSEEN_MARGIN = -1.0
"""Such a row has no margin, and is counted as a clear error."""


@dataclass(frozen=True, eq=False)
class Reading:
    inputs: Inputs
    fitted: Fitted
    classes_seen: Ints
    centre: float
    spread: float
    """With `centre`, how a regression target was standardised."""

    def answer(self, data: Dataset, rows: Ints) -> Answers:
        def run(part: slice) -> Answers:
            raw = self.fitted.score(self.inputs.of(data.X, rows[part]))
            if not np.isfinite(raw).all():
                raise UserError("Its numbers overflowed. Scale the inputs, or lower gamma.")
            read = {0: self._numbers, 2: self._two_classes}.get(data.n_classes, self._classes)
            predicted, scores, margins = read(raw, data.y[rows[part]])
            return Answers(predicted, scores, margins if self.fitted.has_margins else None)

        return Answers.join(in_chunks(run, len(rows), max(self.inputs.width, self.fitted.width)))

    def _numbers(self, raw: Floats, y: Floats) -> tuple[Floats, Floats | None, Floats]:
        predicted = raw * self.spread + self.centre
        return predicted, None, (y - predicted) / self.spread

    def _two_classes(self, raw: Floats, y: Floats) -> tuple[Floats, Floats | None, Floats]:
        scores = raw if raw.ndim == 1 else raw[:, 1] - raw[:, 0]
        return (scores > 0).astype(np.float64), scores, (2 * y - 1) * scores

    def _classes(self, raw: Floats, y: Floats) -> tuple[Floats, Floats | None, Floats]:
        """A margin is the lead of a row's own class over its closest rival."""
        seen = self.classes_seen
        own = seen == y[:, None]
        if self.fitted.by_pairs and len(seen) > 2:
            known, leads = _from_pairs(raw, len(seen))
            margins = leads.sum(axis=1, where=own)
        else:
            known = np.column_stack([-raw, raw]) if raw.ndim == 1 else raw
            margins = known.sum(axis=1, where=own) - known.max(axis=1, where=~own, initial=NEVER)
        scores = np.full((len(y), len(self.inputs.schema.target.classes)), NEVER)
        scores[:, seen] = known
        predicted = scores.argmax(axis=1).astype(np.float64)
        return predicted, scores, np.where(own.any(axis=1), margins, UNSEEN_MARGIN)


def _from_pairs(pairs: Floats, classes: int) -> tuple[Floats, Floats]:
    """Each class's votes, with ties broken as scikit-learn does, and its narrowest lead."""
    first, second = np.triu_indices(classes, 1)
    leads = np.zeros((len(pairs), classes, classes))
    leads[:, first, second], leads[:, second, first] = pairs, -pairs
    total = leads.sum(axis=2)
    votes = (leads > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))
    return votes, leads.min(axis=2, where=~np.eye(classes, dtype=bool), initial=np.inf)
