"""A column's bins as a sentence, a table and a chart."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ...analysis.inspection.bins import ColumnBins
from ...data.dataset import Dataset
from ...data.schema import Schema
from ...objective import objective_for
from ...objective.scores import if_finite
from ...tree.vocabulary import Vocabulary
from ...wording import capitalised, fixed, percent
from ..bars import named_bars
from ..conditions import describe
from ..style import NEUTRAL, class_colour, error_bars

WOE, INFORMATION = "Weight of evidence", "Information value"
INTERVAL = ("95% low", "95% high")


def bin_names(bins: ColumnBins, schema: Schema, most: int | None = None) -> list[str]:
    return [describe(condition, schema, named=False, most=most) for condition in bins.conditions]


def rate_name(bins: ColumnBins, words: Vocabulary) -> str:
    """`share churned`, `share with BAD = 1`, or `mean price`."""
    is_share = objective_for(words.target).subject_name(bins.subject)
    return words.figure("share", bins.subject) if is_share else words.measured


def bins_in_brief(bins: ColumnBins, schema: Schema, words: Vocabulary) -> str:
    rates, spell = bins.rates.rate, objective_for(schema.target).spell
    name, names = schema.names[bins.conditions[0].column], bin_names(bins, schema, 3)
    if len(names) < 2 or np.isnan(rates).all():
        return f"No bins of {name} differ clearly in {schema.target.name}."
    low, high = (
        f"{spell(rates[at])} ({names[at]})" for at in (np.nanargmin(rates), np.nanargmax(rates))
    )
    said = f"By {name}, the {rate_name(bins, words)} runs from {low} to {high}."
    if bins.information_value is None:
        return said
    return f"{said} The information value is {fixed(bins.information_value, 3)}."


def bins_table(bins: ColumnBins, schema: Schema, words: Vocabulary) -> pd.DataFrame:
    """A line for each bin. With more than two classes, each has a column."""
    target = schema.target
    table = {"Bin": bin_names(bins, schema), "Rows": bins.rows, "Share of all": bins.shares}
    if len(target.classes) > 2:
        shares = bins.classes.T / bins.classes.sum(axis=1)
        by_class = {words.figure("Share", at): own for at, own in enumerate(shares)}
        return pd.DataFrame(table | by_class)
    table |= dict(zip((capitalised(rate_name(bins, words)), *INTERVAL), bins.rates, strict=True))
    if bins.woe is not None:
        table |= {WOE: bins.woe, INFORMATION: bins.information}
    return pd.DataFrame(table)


def spelled(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """A `bins_table` for the screen, where the chart shows the intervals."""
    spell = objective_for(schema.target).spell
    formats: dict[str, Callable[[Any], str]] = {
        "Bin": str,
        "Rows": "{:,}".format,
        "Share of all": percent,
        WOE: fixed,
        INFORMATION: fixed,
    }
    shown = table.drop(columns=list(INTERVAL), errors="ignore")
    return pd.DataFrame({name: shown[name].map(formats.get(name, spell)) for name in shown.columns})


def bins_basis(train: Dataset) -> str:
    weighted = "" if train.case_weights is None else ", weighted"
    said = f"On the {len(train):,} training rows{weighted}. Whiskers are 95% intervals."
    if train.schema.target.positive is None:
        return said
    return (
        f"{said} Weight of evidence is above zero where the positive class is rarer than overall."
    )


def bins_figure(bins: ColumnBins, schema: Schema, words: Vocabulary) -> go.Figure:
    objective, (rates, low, high) = objective_for(schema.target), bins.rates
    figure = named_bars(
        bin_names(bins, schema, 2),
        rates.tolist(),
        capitalised(rate_name(bins, words)),
        numbers=".1~%" if objective.measure_format == "percent" else ",.4~r",
        colour=class_colour(schema.target, bins.subject),
    )
    return figure.update_traces(error_x=error_bars(rates, low, high, color=NEUTRAL))


def bins_as_json(bins: ColumnBins, schema: Schema) -> dict[str, Any]:
    """The weight of evidence and the information value are null unless there are two classes."""
    woe = [None] * len(bins.rows) if bins.woe is None else bins.woe.tolist()
    lines = zip(
        bin_names(bins, schema),
        bins.rows.tolist(),
        map(if_finite, bins.rates.rate),
        woe,
        strict=True,
    )
    listed = [dict(zip(("bin", "rows", "rate", "woe"), line, strict=True)) for line in lines]
    return {"information_value": bins.information_value, "bins": listed}
