"""Times to an event, and what is learned of them from all the training rows together."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Target, words_of
from ...errors import UserError
from ...runtime.jit import kernel
from ...types import Floats, Ints
from ...wording import listing, significant

LEAST_HAZARD = 1e-6
"""For a row that ends before the first event, as every row needs a weight above zero."""
MOST_STEPS = 100
SHRINKING_EVENTS = 20.0

_EVENT_LABELS = frozenset({
    "yes", "y", "true", "t", "event", "dead", "died", "death", "deceased", "failed", "failure",
    "churned", "left", "lapsed", "cancelled", "canceled", "defaulted", "relapsed", "recurred",
})  # fmt: skip
_CENSORED_LABELS = frozenset({
    "no", "n", "false", "f", "0", "none", "censored", "alive", "living", "active", "stayed",
    "current", "ongoing", "working",
})  # fmt: skip
_CENSORING_NAMES = frozenset({"censored", "censor", "alive", "active", "survived"})


class FollowUp(NamedTuple):
    """Some rows in the order of their times."""

    order: Ints
    """Where each of them is in the dataset."""
    time: Floats
    event: Floats
    """1 where the time ended in the event, and 0 where the row is censored."""
    weight: Floats
    """The user's own weights, or ones."""

    @staticmethod
    def of(data: Dataset) -> "FollowUp":
        order, weights = data.by_target, data.case_weights
        weight = np.ones(len(data)) if weights is None else weights[order]
        return FollowUp(order, data.raw["target"][order], data.raw["event"][order], weight)

    def unsorted(self, values: Floats) -> Floats:
        """Values of these rows, in the dataset's order."""
        found = np.empty_like(values)
        found[self.order] = values
        return found


def event_codes(name: str, labels: Mapping[str, int], wanted: str | None) -> dict[str, int]:
    """1 for the label that is the event, and 0 for the others, which are censored."""
    choices = listing([f"“{label}”" for label in labels], joiner="or")
    if wanted is None:
        wanted = guess_event(name, labels)
    if wanted is None and len(labels) > 1:
        raise UserError(f"Say which value of {name} is the event: {choices}.")
    if wanted not in labels:
        found = f"it holds only {choices}" if labels else "it is empty"
        raise UserError(
            f"No row has {f'“{wanted}”' if wanted else 'the event'} in {name}: {found}. A tree "
            "needs some events, so choose another value or another column."
        )
    return {label: int(label == wanted) for label in labels}


def guess_event(name: str, labels: Mapping[str, int]) -> str | None:
    """The label that reads as the event: 1 of 0 and 1, 2 of 1 and 2, or a word such as `died`.

    Under a name such as `censored`, it is the other one. Of two labels that say nothing, it is the
    rarer. None if there is no telling.
    """
    meant = [label for label in labels if label.lower() in _EVENT_LABELS]
    if set(labels) == {"1", "2"}:
        return "2"
    others = [label for label in labels if label.lower() not in _CENSORED_LABELS]
    found = meant or others
    if len(labels) == len(found) == 2:
        return min(found, key=labels.__getitem__)
    if len(found) != 1:
        return None
    is_flag = len(labels) == 2 and found[0].lower() in ("1", "yes", "y", "true", "t")
    if is_flag and _CENSORING_NAMES.intersection(words_of(name)):
        return next(label for label in labels if label != found[0])
    return found[0]


def nelson_aalen(rows: FollowUp) -> Floats:
    """The cumulative hazard at each row's time."""
    _, tie = np.unique(rows.time, return_inverse=True)
    at_risk = np.bincount(tie, rows.weight)[::-1].cumsum()[::-1]
    return (np.bincount(tie, rows.weight * rows.event) / at_risk).cumsum()[tie]


def round_times(last: float) -> Floats:
    """From zero to at least the `last`, in at most `MOST_STEPS` round steps."""
    power = 10.0 ** math.floor(math.log10(last / MOST_STEPS))
    step = next(size * power for size in (1, 2, 5, 10) if size * power * MOST_STEPS >= last)
    return np.array([significant(at * step, 12) for at in range(math.ceil(last / step) + 1)])


class Baseline(NamedTuple):
    """All the training rows as one. It is kept in `Target.learned`."""

    times: Floats
    """The round times at which every curve is kept."""
    hazard: Floats
    """The cumulative hazard at each of them."""
    horizon: float

    @staticmethod
    def learn(rows: FollowUp, hazard: Floats, horizon: float | None, target: Target) -> "Baseline":
        """`hazard` is the cumulative hazard at each row's time."""
        last = float(rows.time[-1])
        if horizon is None:
            middle = max(np.median(rows.time[rows.time > 0]), rows.time[rows.event.argmax()])
            horizon = min(significant(float(middle), 1), last)
        if horizon > last:
            raise UserError(
                f"No training row was watched beyond {target.name} {target.column.spell(last)}, so "
                f"the risk by {target.column.spell(horizon)} is unknown. Choose an earlier horizon."
            )
        times = round_times(last)
        reached = np.searchsorted(rows.time, times, "right")
        return Baseline(times, np.append(0.0, hazard)[reached], horizon)

    @staticmethod
    def of(target: Target) -> "Baseline":
        times, hazard, (horizon,) = (target.learned[name] for name in Baseline._fields)
        return Baseline(np.array(times), np.array(hazard), horizon)

    def kept_in(self, target: Target) -> Target:
        learned = {name: np.ravel(value).tolist() for name, value in self._asdict().items()}
        return target.replace(learned=learned)

    def hazard_at(self, times: Floats | float) -> Floats:
        return np.asarray(np.interp(times, self.times, self.hazard))


def with_hazard(data: Dataset, hazard: Floats, target: Target) -> Dataset:
    """The rows with the event as a count, and the cumulative hazard as its exposure."""
    exposure = np.maximum(hazard, LEAST_HAZARD)
    return data.with_response(data.raw["event"] / exposure, exposure, target)


@kernel
def shrunk_ratios(parent: Ints, ratios: Floats, expected: Floats) -> Floats:
    """Each node's hazard ratio, with every step down from a parent shrunk by `SHRINKING_EVENTS`.

    The ratios of small leaves are so noisy that cross-validation would prune splits that help.
    """
    shrunk = np.full(len(ratios), max(ratios[0], LEAST_HAZARD))
    for node in range(1, len(ratios)):
        own, inherited = ratios[node] * expected[node], ratios[parent[node]] * expected[node]
        step = (own + SHRINKING_EVENTS) / (inherited + SHRINKING_EVENTS)
        shrunk[node] = shrunk[parent[node]] * step
    return shrunk
