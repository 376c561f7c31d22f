"""The Inspect page's figures. All but the scatter matrix are drawn from counts."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...analysis.inspection.checks import BestSplit
from ...analysis.inspection.missing import MissingValues, Pattern
from ...analysis.inspection.summaries import MISSING, OTHERS, ColumnSummary, RowsInUse
from ...data.dataset import Dataset
from ...data.schema import Column, Schema
from ...tree.vocabulary import Vocabulary
from ...types import LARGEST_AXIS, Floats
from ...wording import count, fixed, percent
from ..bars import MOST_BARS, named_axis, named_bars, row_height
from ..names import abridged
from ..splits.regions import response_column
from ..style import (
    ACCENT,
    HIGHLIGHT,
    LEGEND_CLASSES,
    NEUTRAL,
    SEQUENTIAL,
    axis_of,
    class_colour,
    class_series,
    figure,
    histogram,
    on_axis,
    plain,
    scattered,
    translucent,
    wrapped,
)
from .sentences import value_counts

MAX_CLASSES = 30
MAX_COLUMNS = 25
SCALE = [[0, translucent(NEUTRAL, 0.15)], [1, HIGHLIGHT]]
LABELLED_LEVELS = 8
PANEL_MARGIN = 0.02


def ranking_bars(ranking: list[BestSplit], information: Sequence[float] = ()) -> go.Figure:
    """`information` has the information values of the first columns, if there are any."""
    names, shares = zip(*((best.name, best.share) for best in ranking[:MOST_BARS]), strict=True)
    labels = [percent(share) for share in shares]
    for at, value in enumerate(information[:MOST_BARS]):
        labels[at] += f" · IV {fixed(value, 2)}"
    return named_bars(names, shares, "Impurity removed by the best split", labels=labels)


def class_balance(in_use: RowsInUse, words: Vocabulary) -> go.Figure:
    rows = in_use.class_rows
    order = np.argsort(-rows, kind="stable")[:MAX_CLASSES]
    shares = in_use.class_shares[order]
    part = f", for the {MAX_CLASSES} largest classes" if len(rows) > MAX_CLASSES else ""
    return named_bars(
        [words.brief.class_name(at) for at in order],
        shares.tolist(),
        f"{'Weighted share' if in_use.is_weighted else 'Share'} of {plain(words.unit)}{part}",
        colour=[class_colour(in_use.target, at) for at in order],
        labels=[f"{rows[at]:,} ({percent(s)})" for at, s in zip(order, shares, strict=True)],
    )


def distribution(
    summary: ColumnSummary, words: Vocabulary, *, within_class: bool = False
) -> go.Figure:
    """Rows by value, stacked by class.

    `within_class` shows each class's own distribution, so that a rare class can be seen.
    """
    found, column = summary.distribution, summary.column
    counts = found.counts.astype(np.float64)
    series = class_series(counts, words, translucent(ACCENT, 0.55))
    if within_class:
        series = [(name, rows / (rows.sum() or 1), colour) for name, rows, colour in series]
    amount = "%{y:.1%} of the class" if within_class else "%{y:,} rows"
    labels = _bar_labels(summary)
    if found.edges is None or labels:
        x: Any = np.arange(len(labels))
        ticks = {"tickvals": x, "ticktext": [plain(label, 16) for label in labels]}
        if found.edges is not None:
            starts = [column.format_rounded(edge, 2) for edge in found.edges[::5]]
            ticks = {"tickvals": 5 * np.arange(len(starts)) - 0.5, "ticktext": starts}
        layout: dict[str, Any] = {"xaxis": ticks | {"zeroline": False}}
        bar = {"type": "bar", "x": x, "hovertext": [plain(label) for label in labels]}
        traces = [
            bar
            | {"y": rows, "name": name, "marker": {"color": colour}}
            | {"hovertemplate": f"%{{hovertext}}: {amount}"}
            for name, rows, colour in series
        ]
    else:
        edges = on_axis(column, found.edges)
        x, layout = edges[:-1] / 2 + edges[1:] / 2, {"xaxis": axis_of(column), "hoverdistance": -1}
        traces = histogram(column, found.edges, series, amount, stacked=not within_class)
    layout["xaxis"]["showgrid"] = False
    return figure(
        traces,
        x=column.name,
        y="Share of the class" if within_class else "Rows",
        barmode="group" if within_class else "stack",
        showlegend=len(traces) > 1,
        steady=not labels,
        legend={"traceorder": "normal"},
        yaxis={"tickformat": "~%" if within_class else ",~r", "rangemode": "tozero"},
        **layout,
    )


def _bar_labels(summary: ColumnSummary) -> list[str]:
    """Empty for a histogram that an ordinary axis can show."""
    column, found = summary.column, summary.distribution
    if found.shown is not None:
        others = summary.unique - np.count_nonzero(found.shown >= 0)
        labels = dict(enumerate(label for label, _ in value_counts(summary)))
        labels |= {OTHERS: f"({others:,} others)", MISSING: "(missing)"}
        return [labels[at] for at in found.shown.tolist()]
    assert found.edges is not None
    if column.kind in ("number", "date") and np.abs(found.edges).max() < LARGEST_AXIS:
        return []
    return [
        f"{column.format_rounded(low)} to {column.format_rounded(high)}"
        for low, high in pairwise(found.edges)
    ]


def missing_by_column(missing: MissingValues) -> go.Figure:
    names = list(missing.cells)[:MAX_COLUMNS]
    shares = [missing.cells[name] / missing.n_rows for name in names]
    labels = [f"{missing.cells[n]:,} ({percent(s)})" for n, s in zip(names, shares, strict=True)]
    bars = named_bars(
        names, shares, "Share of rows that are missing", colour=HIGHLIGHT, labels=labels
    )
    # On an axis of its own length, a trifle would look like the whole column.
    return bars.update_xaxes(range=[0, 1])


def missing_combinations(pattern: Pattern) -> go.Figure:
    """Which columns are missing together: a strip for each of the commonest combinations."""
    cells = go.Heatmap(
        z=pattern.combinations.T.astype(np.int8),
        zmin=0,
        zmax=1,
        colorscale=SCALE,
        showscale=False,
        xgap=3,
        ygap=3,
        hoverinfo="skip",
    )
    labels = [count(int(rows), "row") for rows in pattern.rows]
    return figure(
        [cells],
        height=90 + row_height(pattern.columns) * len(pattern.columns),
        xaxis={"tickvals": list(range(len(labels))), "ticktext": labels, "side": "top"}
        | {"showgrid": False, "zeroline": False},
        yaxis=named_axis(pattern.columns),
    )


def missing_along_rows(pattern: Pattern) -> go.Figure:
    cells = go.Heatmap(
        z=pattern.bands.round(3),
        x=pattern.band_edges + 0.5,
        zmin=0,
        zmax=float(pattern.bands.max()),
        colorscale=SCALE,
        showscale=False,
        ygap=3,
        hovertemplate="Near row %{x:,.0f}: %{z:.1%} missing<extra></extra>",
    )
    return figure(
        [cells],
        x="Row of the table",
        height=90 + row_height(pattern.columns) * len(pattern.columns),
        xaxis={"showgrid": False, "zeroline": False},
        yaxis=named_axis(pattern.columns),
    )


def scatter_matrix(sample: Dataset, positions: list[int], words: Vocabulary) -> go.Figure:
    """The lower triangle, in SVG: Plotly's own matrix needs WebGL."""
    columns = [sample.schema.columns[position] for position in positions]
    values = [_placed(sample.X[:, at], sample.schema.columns[at]) for at in positions]
    side = len(columns) - 1
    layout: dict[str, Any] = {}
    for place in range(side):
        domain = [place / side + PANEL_MARGIN, (place + 1) / side - PANEL_MARGIN]
        suffix = place + 1 if place else ""
        layout[f"xaxis{suffix}"] = _axis(sample.schema, columns[place], domain, "y")
        layout[f"yaxis{suffix}"] = _axis(sample.schema, columns[side - place], domain, "x")

    classes = words.brief.class_names
    marker: dict[str, Any] = {"size": 5, "opacity": 0.7, "color": sample.y.astype(np.float32)}
    if classes:
        colours = [class_colour(sample.schema.target, at) for at in range(len(classes))]
        marker |= {"colorscale": colours, "cmin": 0, "cmax": len(classes) - 1}
    else:
        marker["coloraxis"] = "coloraxis"
        title = {"text": wrapped(response_column(sample.schema.target).name, 40), "side": "right"}
        layout["coloraxis"] = {
            "colorscale": SEQUENTIAL,
            "colorbar": {"title": title, "thickness": 12},
        }
        if sample.response_weights is not None:  # A tiny exposure gives one row a huge rate.
            layout["coloraxis"] |= {"cmin": sample.y.min(), "cmax": np.quantile(sample.y, 0.98)}
    traces = [
        go.Scatter(
            x=values[across],
            y=values[down],
            xaxis=f"x{across + 1}",
            yaxis=f"y{side - down + 1}",
            mode="markers",
            marker=marker,
            showlegend=False,
            hoverinfo="x+y",
        )
        for across, down in combinations(range(len(columns)), 2)
    ]
    if len(classes) <= LEGEND_CLASSES:
        traces += [
            go.Scatter(
                x=[None], y=[None], mode="markers", name=plain(name, 30), marker_color=colours[at]
            )
            for at, name in enumerate(classes)
        ]
    return figure(traces, height=220 + 130 * side, plot_bgcolor=translucent(NEUTRAL, 0.1), **layout)


def _placed(values: Floats, column: Column) -> Floats:
    distinct = np.unique(values[np.isfinite(values)])
    few_wholes = len(distinct) <= LABELLED_LEVELS and not any(distinct % 1)
    return scattered(column, values, coarse=few_wholes and column.kind == "number")


def _axis(schema: Schema, column: Column, domain: list[float], anchor: str) -> dict[str, Any]:
    levels = column.levels if len(column.levels) <= LABELLED_LEVELS else ()
    return axis_of(column.model_copy(update={"levels": levels}), 12) | {
        "domain": domain,
        "anchor": anchor,
        "title": {"text": wrapped(abridged(column.name, schema.names), 20), "font": {"size": 11}},
        "showgrid": False,
        "automargin": True,
    }
