"""A check on new rows: its verdict, its tables and its chart."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.drift import LARGE_PSI, NOTABLE_PSI, Drift, Shift
from ..analysis.population import Bins
from ..analysis.segments import STATUSES
from ..data.schema import Column
from ..objective import METRICS
from ..objective.scores import if_finite
from ..types import Bools, Ints
from ..wording import count, fixed, listing, percent
from .scores import axis_format
from .segment_table import CHECKS, named_rule
from .segments import segment_records
from .style import ACCENT, HIGHLIGHT, NEUTRAL, figure, plain

MOST_NAMED, MOST_DRAWN, MOST_LISTED = 2, 20, 100
PSI = (
    "The population stability index (PSI) measures how far the rows' shares have moved since "
    f"training. Below {NOTABLE_PSI} is little, and above {LARGE_PSI} a lot. A small file has a "
    "high index by chance alone, so it counts only if it is also beyond chance."
)


@dataclass(frozen=True, eq=False)
class Checked:
    drift: Drift
    notes: tuple[str, ...] = ()
    learned_from: bool = False
    """Whether the rows are the tree's own table, and so prove nothing."""
    others: tuple[Drift, ...] = ()
    """Of several targets, all but the active one. The tables and the chart leave them out."""

    @property
    def holds(self) -> bool:
        return self._leading.holds

    @property
    def _leading(self) -> Drift:
        """The target that the verdict opens with: one that fails, if any does."""
        each = sorted((self.drift, *self.others), key=lambda one: not one.now.results)
        return next((one for one in each if not one.holds), each[0])

    @property
    def tone(self) -> Literal["success", "info", "warning", "error"]:
        drift = self._leading
        if drift.unknown and drift.unknown.absent:
            return "warning"
        if not drift.holds:
            return "error"
        if drift.behind or drift.is_unproven or drift.is_thin or self.learned_from:
            return "warning"
        return "success" if drift.now.results else "info"

    @property
    def headline(self) -> str:
        own = "These are the rows that the tree was made from, so they cannot show if it holds."
        return own if self.learned_from else _headline(self._leading)

    @property
    def detail(self) -> str:
        return self._detail(lambda drift: [*_rates(drift, drift.moved), *_scores(drift)])

    def detail_without(self, withheld: Bools) -> str:
        """For a report: it has no scores, and no figure of a withheld segment."""
        return self._detail(lambda one: _rates(one, [at for at in one.moved if not withheld[at]]))

    def _detail(self, figures: Callable[[Drift], list[str]]) -> str:
        first = self._leading
        said = [*figures(first), _shift(first)]
        checked = {_name(one): one for one in (self.drift, *self.others) if one.now.results}
        for name in (target.name for target in first.model.schema.targets):
            if name not in checked and name != _name(first):
                said.append(f"{name} was not checked.")
            elif (one := checked.get(name)) and one is not first:
                said += [f"For {name}, {'no change is clear' if one.holds else 'it fails too'}."]
                said += figures(one)
        return " ".join(said)

    @property
    def verdict(self) -> str:
        return f"{self.headline} {self.detail}"

    @cached_property
    def order(self) -> Ints:
        """The segments that have moved, and then the most interesting."""
        moved, ranked = np.array(self.drift.moved, np.intp), self.drift.then.ranked()
        return np.append(moved, ranked[~np.isin(ranked, moved)])

    def as_json(self) -> dict[str, Any]:
        drift, results = self.drift, self.drift.now.results
        then = drift.then.tested.rate
        records = [
            record
            | {
                "test_rows": int(drift.now.rows[at]),
                "test_share": float(drift.now.shares[at]),
                "labelled_rows": record["test_rows"],
                "original_test_rate": if_finite(then[at]),
                "status": STATUSES[drift.status[at]],
            }
            for at, record in zip(
                self.order, segment_records(drift.segments, self.order), strict=True
            )
        ]
        several = [Checked(one).as_json() for one in (drift, *self.others)] if self.others else []
        own = ("target", "holds", "metric", "test", "baseline", "original_test", "segments")
        return {
            "target": _name(drift),
            "holds": self.holds,
            "verdict": self.verdict,
            "rows": int(drift.now.rows.sum()),
            "psi": drift.shift.psi,
            "psi_by_column": {name: shift.psi for name, shift in drift.columns.items()},
            "metric": drift.model.objective.headline,
            "test": results.scores.as_json() if results else None,
            "baseline": results.baseline.as_json() if results else None,
            "original_test": drift.test and drift.test.as_json(),
            "segments": records,
            **({"targets": [{n: one[n] for n in own} for one in several]} if several else {}),
            "notes": list(self.notes),
        }

    @cached_property
    def segment_table(self) -> pd.DataFrame:
        drift, at = self.drift, self.order[:MOST_LISTED]
        model, nodes, measure = drift.model, drift.then.nodes[at], drift.model.objective.measure
        table: dict[str, Any] = {"No.": model.numbers[nodes]}
        if drift.now.results:
            table["Check"] = [CHECKS[STATUSES[status]][0] for status in drift.status[at]]
            if not model.objective.has_one_scale:
                table["Class"] = [model.schema.target.classes[k] for k in drift.then.subjects[at]]
            rates = {f"Training {measure}": drift.then.trained}
            rates |= {f"Test {measure}": drift.then.tested} if drift.then.test else {}
            rates[f"{measure.title()} now"] = drift.segments.tested
            table |= {
                name: [model.objective.spell(r) for r in of.rate[at]] for name, of in rates.items()
            }
        table["Share then"] = [percent(share, 1) for share in drift.then.share[at]]
        table["Share now"] = [percent(share, 1) for share in drift.now.shares[at]]
        table["Rows now"] = drift.now.rows[at]
        table["Segment"] = [named_rule(model, node) for node in nodes]
        return pd.DataFrame(table)

    @cached_property
    def column_table(self) -> pd.DataFrame:
        """The index between the segments, and then that of each column."""
        drift = self.drift
        columns = {column.name: column for column in drift.model.schema.columns}
        rows = [("(between segments)", drift.shift, "")] + [
            (
                name,
                shift,
                _largest_change(columns[name], drift.population.bins[name], drift.now.bins[name]),
            )
            for name, shift in drift.columns.items()
        ]
        return pd.DataFrame(
            [(name, fixed(shift.psi), _size(shift), change) for name, shift, change in rows],
            columns=["Column", "PSI", "Shift", "Largest change"],
        )

    @cached_property
    def score_table(self) -> pd.DataFrame | None:
        drift, results = self.drift, self.drift.now.results
        if results is None:
            return None
        sides = {"Now": results.scores, "Guessing now": results.baseline}
        if drift.test and drift.guess:
            sides |= {"Original test": drift.test, "Guessing then": drift.guess}
        names = dict.fromkeys(
            [drift.model.objective.headline, *drift.model.objective.headline_choices]
        )
        return pd.DataFrame(
            {"Measure": [METRICS[name].label for name in names]}
            | {side: [METRICS[n].spell(of.figures[n]) for n in names] for side, of in sides.items()}
        )

    def figure(self, what: str) -> go.Figure:
        """A pair of bars for each segment's `rate` or `share`, then and now."""
        drift, at = self.drift, self.order[:MOST_DRAWN]
        model, nodes = drift.model, drift.then.nodes[at]
        whole = model.objective.weight_name
        name = model.objective.measure if what == "rate" else f"share of the {whole}"
        then, now = drift.then.share, drift.now.shares
        moved = np.zeros(len(at), bool)
        if what == "rate":
            then, now, moved = drift.was, drift.segments.tested.rate, np.isin(at, drift.moved)
        numbers = axis_format(model.objective.measure_format if what == "rate" else "percent")
        titles = np.array([plain(model.title(node)) for node in nodes])
        traces = [
            {"type": "bar", "name": label, "x": np.flatnonzero(shown), "y": values[at][shown]}
            | {"marker": {"color": colour}, "offset": offset, "width": 0.38}
            | {"hovertext": titles[shown], "hovertemplate": f"%{{hovertext}}: %{{y:{numbers}}}"}
            for label, values, shown, colour, offset in (
                ("Then", then, np.ones_like(moved), NEUTRAL, -0.38),
                ("Now", now, ~moved, ACCENT, 0),
                ("Now, changed", now, moved, HIGHLIGHT, 0),
            )
            if shown.any()
        ]
        ticks = {"tickvals": np.arange(len(at)), "ticktext": model.numbers[nodes].astype(str)}
        return figure(
            traces,
            x="Segment",
            y=name.capitalize(),
            height=260,
            barmode="overlay",
            xaxis=ticks | {"showgrid": False},
            yaxis={"tickformat": numbers},
        )


def _name(drift: Drift) -> str:
    return drift.model.schema.target.name


def _headline(drift: Drift) -> str:
    rows, target = count(int(drift.now.rows.sum()), "new row"), _name(drift)
    if unknown := drift.unknown:
        cause = (
            f"In {unknown.rows:,} of the {rows}, {target} has a label that the tree does not know"
        )
        if unknown.absent:
            absent = listing([f"“{label}”" for label in unknown.absent], joiner="or")
            return (
                f"{cause}{unknown.labels}. No row is {absent}, so the rates cannot be checked. "
                "Spell the labels as in training, and check again."
            )
        return (
            f"{cause}{unknown.labels}. The tree cannot predict a new class, so grow it again on "
            "rows that have it. If these are other spellings, correct them and check again."
        )
    if not drift.now.results:
        unlike = "unlike" if drift.shift.is_notable else "like"
        if drift.is_thin and drift.holds:
            return f"With only {rows}, it is too early to tell if they differ from training."
        return (
            f"The {rows} fall into the segments {unlike} the training rows. Without a usable "
            f"{target}, the predictions themselves cannot be checked."
        )
    if drift.moved or drift.level or drift.score_fell or drift.lost_to_guessing:
        return f"The tree for {target} no longer holds on these {rows}."
    if drift.shift.is_notable:
        return f"These {rows} are unlike the training rows, though no rate has clearly changed."
    if drift.is_thin:
        return f"Nothing has clearly changed, but with only {rows} it is too early to tell."
    if drift.behind or drift.is_unproven:
        return f"No change is clear on these {rows}, but the tree does not clearly beat guessing."
    return f"The tree for {target} still holds on these {rows}."


def _rates(drift: Drift, named: list[int]) -> list[str]:
    """`named` are those of the segments that moved whose figures may be told."""
    model, measure, said = drift.model, drift.model.objective.measure, []
    for at in named[:MOST_NAMED]:
        was, now = drift.was[at], drift.segments.tested.rate[at]
        node, verb = drift.then.nodes[at], "rose" if now > was else "fell"
        name = f" ({model.name(node)})" if model.name(node) else ""
        said.append(
            f"In segment {model.numbers[node]}{name}, the {measure} {verb} from "
            f"{model.objective.spell(was)} to {model.objective.spell(now)}."
        )
    if others := len(drift.moved) - len(said):
        also = f"It also changed in {count(others, 'other segment')}."
        said.append(also if said else f"The {measure} changed in {count(others, 'segment')}.")
    if drift.level and not said:
        expected, found = (model.objective.spell(rate) for rate in drift.level)
        said.append(f"The overall {measure} is {found}, where the tree expects {expected}.")
    return said


def _scores(drift: Drift) -> list[str]:
    if not (results := drift.now.results):
        return []
    said = []
    for name in dict.fromkeys([drift.model.objective.headline, *drift.behind]):
        if (now := results.scores.figures[name]) is not None:
            metric = METRICS[name]
            then = drift.test and f"{metric.spell(drift.test.figures[name])} on the test rows and "
            guess = metric.spell(results.baseline.figures[name])
            said.append(
                f"Its {metric.in_sentence} is {metric.spell(now)}, against {then or ''}{guess} "
                "for guessing."
            )
    return said


def _shift(drift: Drift) -> str:
    index = f"PSI {fixed(drift.shift.psi, 2)}"
    moved = listing([n for n, shift in drift.columns.items() if shift.is_notable] or [""], 3)
    if drift.shift.is_notable:
        cause = f", with a shift in {moved}" if moved else ""
        return f"The rows have moved between segments ({index}){cause}."
    steady = "are steady" if drift.shift.psi < NOTABLE_PSI else "differ no more than chance allows"
    despite = f", despite a shift in {moved}" if moved else ""
    return f"The segments' shares {steady} ({index}){despite}."


def _size(shift: Shift) -> str:
    if not shift.is_notable:
        return "Little" if shift.psi < NOTABLE_PSI else "Within chance"
    return "▲ Large" if shift.psi > LARGE_PSI else "▲ Moderate"


def _largest_change(column: Column, bins: Bins, now: np.ndarray) -> str:
    """The bin whose share has changed most."""
    edges = [column.spell(edge) for edge in bins.edges]
    if edges:
        inner = (f"over {low}, up to {high}" for low, high in pairwise(edges))
        names = [f"up to {edges[0]}", *inner, f"over {edges[-1]}"]
    else:
        known = dict(enumerate(column.levels))
        names = [*(known.get(k, "") for k in bins.levels), "other" if bins.levels else "any value"]
    at = int(np.abs(now - bins.shares).argmax())
    return f"{[*names, 'missing'][at]}: {percent(bins.shares[at], 0)} → {percent(now[at], 0)}"
