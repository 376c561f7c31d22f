"""Calibration, and scores within a column's subgroups, as sentences, figures and a table."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.subgroups import ENOUGH_TO_SCORE, Calibration, Subgroup
from ..data.schema import Column, Schema, Target
from ..objective import METRICS
from ..objective.base import Objective
from ..objective.scores import Scores
from ..tree.model import TreeModel
from ..wording import count, listing, percent, points, rounded
from .bars import named_axis
from .conditions import describe
from .score_charts import chance_line
from .scores import axis_format, spell_range
from .style import ACCENT, HIGHLIGHT, NEUTRAL, error_bars, figure, guide_line, plain

CONFUSION_METRICS = ("recall", "precision", "accuracy")
"""Shown beside the headline. All the metrics of classes would not fit in a row."""


def calibration_in_words(
    found: Calibration, model: TreeModel, side: str, group: str = "dot"
) -> str:
    objective = model.objective
    if not len(found.rows):
        return f"The {side} rows cannot tell any segment's {objective.measure}."
    spell_error = points if objective.measure_format == "percent" else rounded
    off, bins = int(found.off.sum()), count(len(found.rows), group)
    chance = f"{off} of {bins} {'is' if off == 1 else 'are'} further off than chance explains."
    words = (
        f"On the {side} rows, the predicted {objective.measure}s are "
        f"{spell_error(found.mean_error)} from the real ones on average. "
        f"{chance if off else f'No {group} is further off than chance explains.'}"
    )
    if model.tree.is_class_weighted:
        words += " Balancing the classes shifts the predicted shares on purpose."
    return words


def calibration_figure(found: Calibration, objective: Objective) -> go.Figure:
    measure = objective.measure
    (rate, low, high), numbers = found.actual, axis_format(objective.measure_format)
    both = np.append(found.predicted, rate)
    ends = [both.min(), both.max()] if len(both) else [0.0, 1.0]
    dots = {
        "x": found.predicted,
        "y": rate,
        "mode": "markers",
        "marker": {"size": 9, "color": np.where(found.off, HIGHLIGHT, ACCENT).tolist()},
        "error_y": error_bars(rate, low, high, color=NEUTRAL, width=0),
        "customdata": found.rows,
        "hovertemplate": "Predicted %{x}, really %{y}, in %{customdata:,} rows<extra></extra>",
    }
    axis = {"tickformat": numbers, "zeroline": False}
    return figure(
        [dots, chance_line(ends, ends)],
        x=f"Predicted {measure}",
        y=f"Real {measure}",
        showlegend=False,
        xaxis=axis,
        yaxis=axis,
    )


def subgroup_names(found: list[Subgroup], column: Column, target: Target) -> list[str]:
    schema = Schema(columns=(column,), target=target)

    def name(one: Subgroup) -> str:
        if one.value is None or isinstance(one.value, str):
            return "all other values" if one.value is None else one.value
        return describe(one.value, schema, named=False)

    return [name(one) for one in found]


def subgroups_in_words(found: list[Subgroup], names: list[str], whole: Scores, metric: str) -> str:
    spell = METRICS[metric].spell
    lagging = [
        f"“{name}” ({spell(one.scores.figures[metric])})"
        for name, one in zip(names, found, strict=True)
        if one.lags(whole, metric)
    ]
    overall = f"the overall {METRICS[metric].in_sentence} of {spell(whole.figures[metric])}"
    if lagging:
        return f"The tree does clearly worse than {overall} for {listing(lagging, 3)}."
    return f"No subgroup of {ENOUGH_TO_SCORE} rows or more does clearly worse than {overall}."


def subgroup_figure(
    found: list[Subgroup], names: list[str], whole: Scores, metric: str
) -> go.Figure:
    """Each subgroup's figure with its interval, against a line at that of all the rows."""
    values = np.array([one.scores.figures[metric] for one in found], float)
    low, high = np.array([one.scores.intervals.get(metric, (np.nan,) * 2) for one in found]).T
    colours = [HIGHLIGHT if one.lags(whole, metric) else ACCENT for one in found]
    dots = {
        "x": values,
        "y": list(range(len(found))),
        "mode": "markers",
        "marker": {"size": 9, "color": colours},
        "error_x": error_bars(values, low, high, color=NEUTRAL),
        "hovertext": [plain(name) for name in names],
        "hovertemplate": "%{hovertext}: %{x}<extra></extra>",
    }
    overall = whole.figures[metric]
    return figure(
        [dots],
        x=METRICS[metric].label,
        height=100 + 26 * len(found),
        shapes=[] if overall is None else [guide_line("x", overall, NEUTRAL, "dot")],
        xaxis={"tickformat": axis_format(METRICS[metric].format, 3), "zeroline": False},
        yaxis=named_axis(names),
    )


def subgroup_table(found: list[Subgroup], names: list[str], metric: str) -> pd.DataFrame:
    rows = []
    for name, one in zip(names, (one.scores for one in found), strict=True):
        row = {
            "Subgroup": name,
            "Rows": f"{one.rows:,}",
            METRICS[metric].label: METRICS[metric].spell(one.figures[metric]),
        }
        row["95% interval"] = spell_range(METRICS[metric].spell, one.intervals.get(metric))
        if one.positive is not None:
            row["Rate"] = percent(one.shares[one.positive], 1)
        more = CONFUSION_METRICS if one.confusion else one.figures
        rows.append(
            row | {METRICS[other].label: METRICS[other].spell(one.figures[other]) for other in more}
        )
    return pd.DataFrame(rows)
