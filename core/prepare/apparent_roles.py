"""What a column seems made for, where that is not to predict from.

Each test asks how the column behaves. A name counts only where honest predictors behave alike.
"""

import re

import numpy as np
import pandas as pd

from ..data.schema import Column, spaced, words_of
from ..data.table import Table
from ..types import Bools, Floats
from .preparation import Role
from .roles import partition_meanings

JUDGED_ROWS = 20_000
MIN_ROWS = 50
MANY_VALUES = 10
"""A column with more than this many values is a measurement."""
CELL_LEVELS = 30
"""The most values of a column by which a table of counts is classified."""
BINS = 10
MISCALIBRATION = 0.1
"""How far a probability may be from its bins' rates, as a share of those rates' variance."""
PROPORTIONAL = (0.65, 1.35)
"""The powers of a column to which a count is about proportional."""

_WEIGHT = re.compile(
    r"(?:sample|sampling|survey|case|row|obs|design|final|person|household|p|f) ?(?:weights?|wt)"
    r"|[a-z]{0,8} ?wgt|freq"
)
_ANY_WEIGHT = re.compile(r"weight|wgt|\bwt|wt\b|^w$")
_COUNT = ("count", "n", "frequency")
_TIME = ("year", "period", "time", "timestamp", "date", "yyyymm", "vintage")
_BIRTH = frozenset({"birth", "birthday", "birthdate", "born", "dob"})
_EXPOSURE = re.compile(r"\bexpo(?:s|sure)?\b|\b(?:p|person|policy) ?years\b|\bat risk\b")
_PREDICTION = re.compile(
    r"\b(?:pred(?:icted|iction)?|proba?|probability|propensity|fitted|[yp] ?hat|model score)\d*\b"
)
_UNIT = "(?:time|days|weeks|months|years)"
_FOLLOW_UP = re.compile(
    rf"\bfollow ?up {_UNIT}|^(?:follow ?up|tte|(?:fu|surv|survival|os|pfs|dfs|rfs) ?{_UNIT})$"
    rf"|\b{_UNIT} (?:to|until) "
)
_SPAN = re.compile(r"(?:time|\b(?:days?|weeks?|months?|years?|duration|t))\d?$")
_EVENT = re.compile(r"status|event|cens|death|dead|died|relapse|recur|fail|arrest|^delta$")
_LIFETIME = re.compile(r"\b(?:tenure|lifetime|duration|survival)\b")
_LEAVING = re.compile(r"churn|attrition|exited|\bleft\b|lapse|cancel|terminat|default")
ACCUMULATING = 0.8
"""A rank correlation with the time watched that no fact known at the start is likely to have."""


def judged_rows(n_rows: int) -> slice:
    """Evenly spaced rows, few enough for the tests here to be quick."""
    return slice(None, None, 1 + n_rows // JUDGED_ROWS)


def apparent_role(table: Table, column: Column) -> Role | None:
    """Return "time", "partition" or "weight" if the column seems made for it, or else None."""
    words, labels, values = words_of(column.name), column.levels, table.frame[column.name]
    if column.kind == "date":
        return None if _BIRTH.intersection(words) else "time"
    if column.kind == "number" and column.whole and {"test", "train"}.intersection(words):
        labels = tuple(map(column.spell, values.dropna().unique()[:5]))
    if 2 <= len(labels) <= 4 and partition_meanings(column.name, list(labels)):
        return "partition"
    if spaced(column.name) in _TIME and column.kind == "number" and not column.unit:
        return "time"
    return "weight" if looks_like_weight(table, column) else None


def looks_like_weight(table: Table, column: Column) -> bool:
    """Whether a column seems to say how many cases each row stands for."""
    name, values = spaced(column.name), table.frame[column.name]
    if column.kind != "number" or column.unit or not values.min() >= 0:
        return False
    if _WEIGHT.fullmatch(name):
        return True
    if name in _COUNT and column.whole:
        others = table.frame.iloc[judged_rows(len(values))].drop(columns=column.name)
        return all(other.nunique() <= CELL_LEVELS for _, other in others.items())
    if _ANY_WEIGHT.search(name):
        # Things seldom weigh about 1, or vary tenfold and are given in thousands with decimals.
        is_expansion = values.median() > 200 and values.max() > 10 * values.min()
        if 0.5 < values.median() < 2.5 or (is_expansion and not column.whole):
            return True
    if column.whole or len(values) < MIN_ROWS or not 0 < values.min() < 1 < values.max() < 1e3:
        return False
    # Weights are scaled to a mean of 1, more exactly than chance would bring about.
    known = values.dropna().to_numpy()
    is_scaled = abs(known.mean() - 1) < 0.01 * known.std() / np.sqrt(len(known))
    return bool(is_scaled and np.median(known) < 1)


def looks_like_exposure(column: Column, x: Floats, counts: Floats) -> bool:
    """Whether `counts` seem to be events that grow in proportion to the column's values `x`."""
    known = np.isfinite(x) & np.isfinite(counts)
    x, counts = x[known], counts[known]
    if len(x) < MIN_ROWS or x.min() < 0 or counts.min() < 0 or (counts % 1).any():
        return False
    x, counts = x[x > 0], counts[x > 0]
    if not counts.any() or x.min() == x.max():
        return False
    if is_named_as_exposure(column):
        return bool(np.average(x, weights=counts) > x.mean())
    low, high = np.quantile(x, [0.1, 0.9])
    zeros, ones, twos = (np.mean(counts == value) for value in range(3))
    are_events = zeros >= 0.05 and 0 < twos < 2 * ones  # Class codes need not thin out so.
    if not are_events or high < 3 * low or len(np.unique(x)) <= MANY_VALUES:
        return False
    # A Poisson regression on log x fits the power at which the events' mean of log x is expected.
    log_x = np.log(x / x.max())
    least, most = (np.average(log_x, weights=np.exp(power * log_x)) for power in PROPORTIONAL)
    observed = np.average(log_x, weights=counts)
    chance = log_x.std() * np.sqrt((counts**2).sum()) / counts.sum()
    return bool(least <= observed <= most and observed - log_x.mean() > 4 * chance)


def is_named_as_exposure(column: Column) -> bool:
    """Whether a column of numbers has a name such as `exposure` or `person_years`."""
    return column.kind == "number" and bool(_EXPOSURE.search(spaced(column.name)))


def is_named_as_event(name: str) -> bool:
    """Whether a name is one such as `status` or `death`."""
    return bool(_EVENT.search(spaced(name)))


def is_named_as_prediction(column: Column) -> bool:
    """Whether a column has a name such as `predicted_price` or `churn_prob`."""
    return bool(_PREDICTION.search(spaced(column.name)))


def is_probability_of(x: Floats, happened: Bools) -> bool:
    """Whether `x` is a calibrated chance of what `happened`: where it is 0.3, about 30% did."""
    known = np.isfinite(x)
    x, happened = x[known], happened[known]
    if len(x) < MIN_ROWS or x.min() < 0 or x.max() > 1 or len(np.unique(x)) <= MANY_VALUES:
        return False
    bins = np.unique(np.minimum(x * BINS, BINS - 1).astype(np.intp), return_inverse=True)[1]
    rows = np.bincount(bins)
    rates, claimed = np.bincount(bins, happened) / rows, np.bincount(bins, x) / rows
    chance = (claimed * (1 - claimed)).sum() / len(x)
    resolution = np.average((rates - happened.mean()) ** 2, weights=rows) - chance
    miscalibration = np.average((rates - claimed) ** 2, weights=rows) - chance
    is_informative = resolution > max(0.05 * happened.var(), 3 * chance)
    return bool(is_informative and miscalibration < MISCALIBRATION * resolution)


def looks_like_follow_up(column: Column, x: Floats, target: str, happened: Bools) -> bool:
    """Whether `x` seems to be how long each row was watched, until what `happened` or the end.

    The event cuts that time short. But customers who leave are newer too, and their tenure is
    known beforehand, so the names have to tell the two apart.
    """
    name, known = spaced(column.name), np.isfinite(x)
    if _FOLLOW_UP.search(name) or (_SPAN.search(name) and is_named_as_event(target)):
        least_auc = 0.55
    elif re.fullmatch("[a-z]{0,4}time", name):
        least_auc = 0.7
    else:
        return False
    x, happened = x[known], happened[known]
    if len(x) < MIN_ROWS or happened.all() or not happened.any():
        return False
    if not 0 <= x.min() < x.max() / 4:  # Some events come early. A calendar year is never small.
        return False
    return _auc(x, ~happened) >= least_auc and len(np.unique(x)) > MANY_VALUES


def _auc(x: Floats, is_positive: Bools) -> float:
    """The chance that a positive row has the higher `x` than another, from their mean ranks."""
    ranks = pd.Series(x).rank().to_numpy()
    return float(0.5 + (ranks[is_positive].mean() - ranks[~is_positive].mean()) / len(x))


def looks_like_time_to_event(time: Column, x: Floats, event: str, outcomes: pd.Series) -> bool:
    """Whether `x` seems to be how long rows lasted, and `outcomes` whether that ended in an event.

    Unlike `looks_like_follow_up`, it takes a tenure too, which is also an honest predictor.
    """
    name = spaced(time.name)
    is_time = any(pattern.search(name) for pattern in (_FOLLOW_UP, _SPAN, _LIFETIME))
    if not is_time or not (is_named_as_event(event) or _LEAVING.search(spaced(event))):
        return False
    known = np.isfinite(x) & outcomes.notna().to_numpy()
    x, codes = x[known], pd.factorize(outcomes[known])[0]
    if len(x) < MIN_ROWS or codes.max() != 1 or len(np.unique(x)) <= MANY_VALUES:
        return False
    auc = max(_auc(x, codes == 0), _auc(x, codes == 1))
    return bool(0 <= x.min() < x.max() / 4 and auc >= 0.55)


def looks_accumulated(x: Floats, times: Floats) -> bool:
    """Whether `x` seems to add up while a row is watched, as the total of its bills does."""
    ranks = pd.DataFrame({"x": x, "time": times}).dropna().rank()
    return len(ranks) >= MIN_ROWS and bool(ranks.corr().to_numpy()[0, 1] >= ACCUMULATING)


def looks_filled_afterwards(is_filled: Bools, happened: Bools) -> bool:
    """Whether a field seems to get its value once something has `happened`.

    Either being filled in nearly decides the outcome, or it next to never goes with another one.
    An honest blank, such as a figure that an applicant withholds, only shifts the odds.
    """
    n_filled, n_blank = int(is_filled.sum()), int((~is_filled).sum())
    if min(n_filled, n_blank) < 10:
        return False
    filled, blank = happened[is_filled].mean(), happened[~is_filled].mean()
    chance = np.sqrt(happened.var() * (1 / n_filled + 1 / n_blank))
    decides = filled - blank >= 0.6 and blank <= 0.25 and is_filled[~happened].mean() < 0.5
    rules_out_others = filled - blank >= 0.25 and filled >= 0.99
    return bool((decides or rules_out_others) and filled - blank >= 4 * chance)
