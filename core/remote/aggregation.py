"""One aggregate query that sends every row of a table down a tree, inside the table's engine.

The rows are read and routed by the same SQL that the export gives. What comes back is a line for
each leaf and class, and for a check one for each bin of each column.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.full_table import Anomalies, ClassTotals, MeanTotals, Totals
from ..analysis.population import Bins, Population
from ..data.dataset import MAX_MEAN_FREQUENCY
from ..data.read_options import ReadOptions
from ..data.schema import Column, Schema
from ..errors import UserError
from ..export.dialects import SYNTAX
from ..export.scoring_plan import has_missing_numbers
from ..export.sql import choice_sql, rows_sql
from ..export.sql_formulas import formula_sql
from ..objective.base import Requirement, Response
from ..objective.mean import MeanObjective
from ..prepare.preparation import Preparation
from ..prepare.response import response_and_requirements
from ..reading.cells import MARKERS
from ..reading.grid import Grid
from ..reading.scoring import locate
from ..tree.model import TreeModel
from ..types import Floats
from ..wording import listing
from .engines import Remote
from .expressions import SqlExpression, number_sql

OUTSIDE = -1
"""In place of a leaf, for a row that the tree's filter leaves out, or that weighs nothing."""
ASIDE = -2
"""And for one that a check leaves out for its target, as training did."""


@dataclass(frozen=True, eq=False)
class Answer:
    totals: Totals
    anomalies: Anomalies
    bins: dict[str, Floats]
    groups: int | None
    """How many the rows come in, where the table tells."""


def count_in(
    remote: Remote,
    model: TreeModel,
    then: Population,
    *,
    shifts: bool = False,
    kept: Preparation | None = None,
) -> Answer:
    """With `shifts`, also what a check needs. `kept` sets aside the targets that it did before."""
    query = _Query(remote, model.narrowed, then, shifts, kept or Preparation())
    return query.answer(remote.fetch(query.sql()).to_pandas())


class _Query:
    def __init__(
        self, remote: Remote, model: TreeModel, then: Population, shifts: bool, kept: Preparation
    ) -> None:
        self.remote, self.model, self.kept, self.shifts = remote, model, kept, shifts
        self.syntax, schema = SYNTAX[remote.dialect], model.schema
        auxiliary = schema.target.auxiliary.values()
        first = schema.each_target[0].column
        optional = [schema.target.column, first, *auxiliary, *filter(None, [then.weight])]
        wanted = schema.with_columns(*schema.columns, *optional)
        self.cells = {name: remote.columns[at] for name, at in _locate(remote, wanted).items()}
        if absent := [c.name_in_file for c in schema.inputs if c.name not in self.cells]:
            raise UserError(
                f"There is no column named {listing(absent)} in {remote.name}. Add or rename it."
            )
        present = [
            column
            for column in optional
            if all(source.name in self.cells for source in schema.inputs_of(column))
        ]
        self.target = schema.target.column if schema.target.column in present else None
        self.first_target = first if first in present else None
        self.weight = then.weight if then.weight in present else None
        self.absent = [column.name for column in auxiliary if column not in present]
        # Classes are counted by their labels. For a mean, the engine sums the loss's statistics.
        self.loss = model.objective.loss if isinstance(model.objective, MeanObjective) else None
        columns = {column.name: column for column in (*schema.columns, *present)}
        self.schema = schema.with_columns(*columns.values())
        read = dict.fromkeys([*(c.name for c in self.schema.inputs), *columns])
        self.names = {name: f"v{at}" for at, name in enumerate(read)}
        self.binned: list[tuple[Column, Bins]] = []
        self.watched: tuple[Column, ...] = ()
        self.keys: list[str] = []
        if shifts:
            self.binned = [(c, then.bins[c.name]) for c in schema.columns if c.name in then.bins]
            self.watched = schema.inputs
            own = dict(zip(map(str.casefold, remote.schema.names), remote.columns, strict=True))
            if all(name.casefold() in own for name in then.groups):
                self.keys = [own[name.casefold()] for name in then.groups]

    def sql(self) -> str:
        """The query: the rows are read, then routed, then summed."""
        syntax, names = self.syntax, self.names
        cells = {name: cell for name, cell in self.cells.items() if name in names}
        rows = rows_sql(self.schema, names, syntax, f"{self.remote.table} AS data", cells)
        routed = f"(SELECT\n{_listed(self._row_values())}\nFROM {rows} AS cells{syntax.fence})"
        label, join = "y", ""
        if self.loss:
            means = ", ".join(
                f"({at}, {number_sql(mean, syntax)})"
                for at, mean in enumerate(self.model.outcomes[self.model.tree.leaves].tolist())
            )
            join = f" LEFT JOIN (VALUES {means}) AS means(of_leaf, mean) ON leaf = of_leaf"
            label = "CASE WHEN y IS NOT NULL THEN 0 END"
        keyed = f"(SELECT *, {label} AS label, leaf >= 0 AS inside FROM {routed} AS routed{join})"
        bins = [f"b{at}" for at in range(len(self.binned))]
        keys, groups = ["leaf", "label"], "leaf, label"
        other_groups = [f"(inside, {name})" for name in bins]
        if self.keys:
            other_groups.append("(inside)")
        if other_groups:
            keys += ["inside", *bins]
            groups = f"GROUPING SETS (({groups}), {', '.join(other_groups)})"
        sums = _listed(self._aggregates())
        return f"SELECT {', '.join(keys)},\n{sums}\nFROM {keyed} AS keyed GROUP BY {groups}"

    @cached_property
    def _response(self) -> tuple[Response, list[Requirement]]:
        """As `Applied` has them, with SQL expressions in place of arrays."""
        y: Any = SqlExpression(f"COALESCE({self._y()}, {number_sql(0, self.syntax)})", self.syntax)
        if not self.loss or self.absent:
            return Response(y), []
        target = self.model.schema.target
        columns: dict[str, Any] = {
            role: SqlExpression(self._as_double(column), self.syntax)
            for role, column in target.auxiliary.items()
        }
        return response_and_requirements(target, y, columns)

    @property
    def _has_weights(self) -> bool:
        response, _ = self._response
        return self.weight is not None or response.weights is not None

    def _as_double(self, column: Column) -> str:
        return f"CAST({self.names[column.name]} AS {self.syntax.double})"

    def _leaf(self) -> str:
        """A row's position among the leaves, or else `OUTSIDE` or `ASIDE`."""
        model, syntax, names = self.model, self.syntax, self.names
        leaf, inside = choice_sql(model, model.tree.leaf_position.tolist(), names, syntax), []
        if self.weight:
            weight = self._as_double(self.weight)
            inside.append(f"{weight} > 0 AND {weight} < {syntax.number(np.inf)}")
        if model.schema.where:
            inside.append(f"({formula_sql(model.schema.where, names, syntax, condition=True)})")
        if self.shifts and (aside := self._aside()):
            leaf = f"CASE WHEN {aside} THEN {ASIDE} ELSE\n{leaf}\nEND"
        if inside:
            leaf = f"CASE WHEN {' AND '.join(inside)} THEN\n{leaf}\nELSE {OUTSIDE} END"
        return leaf

    def _row_values(self) -> dict[str, str]:
        """What is computed for each row, by name. `y` is its response, and `w` its weight."""
        response, requirements = self._response
        y, case_weight = self._y(), self._as_double(self.weight) if self.weight else "1"
        values = {"leaf": self._leaf(), "target": y, "y": y, "case_weight": case_weight}
        values["w"] = case_weight
        usable = " AND ".join([one.met.sql for one in requirements] or ["TRUE"])
        if self.loss:
            value = number_sql(response.values, self.syntax)
            is_scored = "FALSE" if self.absent else f"{y} IS NOT NULL AND {usable}"
            values["y"] = f"CASE WHEN {is_scored} THEN {value} END"
        if response.weights is not None:
            own = number_sql(response.weights, self.syntax)
            values["w"] = f"{case_weight} * CASE WHEN {usable} THEN {own} ELSE 0 END"
        for at, requirement in enumerate(requirements):
            values[f"fails{at}"] = f"CASE WHEN {requirement.met.sql} THEN 0 ELSE 1 END"
        values |= {f"b{at}": self._bin(*pair) for at, pair in enumerate(self.binned)}
        values |= {f"o{at}": self._is_unusual(column) for at, column in enumerate(self.watched)}
        if self.keys:
            known = " OR ".join(f"{key} IS NOT NULL" for key in self.keys)
            values["unit"] = f"CASE WHEN {known} THEN {self.remote.hashed(self.keys)} END"
        return values

    def _aggregates(self) -> dict[str, str]:
        """What is summed over each group of rows, by name."""
        sums = {"n": "COUNT(*)", "targets": "COUNT(target)"}
        weights = {"w": "w", "ww": "w * w"} if self._has_weights else {"w": "w"}
        sums |= {name: f"SUM({weight})" for name, weight in weights.items()}
        if self.weight:
            sums["case_weights"] = "SUM(case_weight)"
            sums["fractions"] = "SUM(case_weight - FLOOR(case_weight))"
        if self.loss:
            sums["total"] = "SUM(w * y)"
            for node, statistics in self._statistics.items():
                for name, weight in weights.items():
                    for at, statistic in enumerate(statistics):
                        sums[f"{node}_{name}{at}"] = f"SUM({weight} * {statistic})"
        _, requirements = self._response
        sums |= {f"faults{at}": f"SUM(fails{at})" for at in range(len(requirements))}
        for at in range(len(self.watched)):
            sums |= {f"filled{at}": f"COUNT(o{at})", f"unusual{at}": f"SUM(o{at})"}
        if self.keys:
            sums["units"] = "COUNT(DISTINCT unit) + COUNT(*) - COUNT(unit)"
        return sums

    @cached_property
    def _statistics(self) -> dict[str, list[str]]:
        """A row's `Loss.statistics`, from its leaf's prediction and from the root's."""
        assert self.loss
        syntax = self.syntax
        y: Any = SqlExpression("y", syntax)
        predictions: dict[str, Any] = {
            "leaf": SqlExpression("mean", syntax),
            "root": SqlExpression(number_sql(self.model.objective.baseline, syntax), syntax),
        }
        return {
            node: [number_sql(one, syntax) for one in self.loss.statistics(y, predicted)]
            for node, predicted in predictions.items()
        }

    def answer(self, found: pd.DataFrame) -> Answer:
        """Read what the query returned."""
        # Sums of whole numbers come as decimals.
        found = found.astype({name: float for name in found if name not in ("label", "inside")})
        if not self._has_weights:
            found = found.assign(ww=found["w"])
        lines = found[found["leaf"] >= 0]
        y = self._classes(lines["label"])
        others = found[found["inside"].eq(True)] if "inside" in found else found[:0]
        bins = {}
        for at, (column, then) in enumerate(self.binned):
            own = others.dropna(subset=f"b{at}")
            shares = np.bincount(own[f"b{at}"].astype(np.intp), own["w"], len(then.shares))
            bins[column.name] = shares / (shares.sum() or 1.0)
        _, requirements = self._response
        faults = [(one, int(lines[f"faults{at}"].sum())) for at, one in enumerate(requirements)]
        anomalies = Anomalies(
            outside=int(found["n"][found["leaf"] == OUTSIDE].sum()),
            set_aside=int(found["n"][found["leaf"] == ASIDE].sum()),
            unknown_label=int(lines["n"][y < 0].sum()),
            missing_target=int(lines["n"].sum() - lines["targets"].sum()),
            has_target=self.target is not None,
            absent_columns=self.absent,
            faults=[(requirement, rows) for requirement, rows in faults if rows],
            columns={
                column.name: (int(lines[f"filled{at}"].sum()), int(lines[f"unusual{at}"].sum()))
                for at, column in enumerate(self.watched)
            },
        )
        groups = int(others["units"].max()) if self.keys and len(others) else None
        return Answer(self._totals(lines, y), anomalies, bins, groups)

    def _totals(self, lines: pd.DataFrame, y: Floats) -> Totals:
        """`lines` are those for a leaf and a label, and `y` has each one's class."""
        n_leaves, labelled = self.model.tree.n_leaves, lines[y >= 0]
        leaf = labelled["leaf"].to_numpy(np.intp)
        sizes = np.zeros((3, n_leaves, self.model.tree.value.shape[1]))
        for cells, name in zip(sizes, ("n", "w", "ww"), strict=True):
            np.add.at(cells, (leaf, y[y >= 0].astype(np.intp)), labelled[name].to_numpy())
        root_sizes = sizes.sum(axis=1, keepdims=True)

        def by_leaf(among: pd.DataFrame, name: str) -> Floats:
            found = np.bincount(among["leaf"].to_numpy(np.intp), among[name], n_leaves)
            return found.astype(np.float64)

        def sums_from(node: str) -> list[Floats]:
            places = range(len(self._statistics[node]))
            return [
                np.column_stack([by_leaf(labelled, f"{node}_{weight}{at}") for at in places])
                for weight in ("w", "ww" if self._has_weights else "w")
            ]

        leaves: ClassTotals | MeanTotals = ClassTotals(sizes)
        root: ClassTotals | MeanTotals = ClassTotals(root_sizes)
        if self.loss:
            total = by_leaf(labelled, "total")
            leaves = MeanTotals(sizes, total, *sums_from("leaf"))
            at_root = (sums.sum(axis=0, keepdims=True) for sums in (total, *sums_from("root")))
            root = MeanTotals(root_sizes, *at_root)
        return Totals(
            self.model,
            by_leaf(lines, "n").astype(np.int64),
            by_leaf(lines, "w"),
            lines["ww"].sum(),
            leaves,
            root,
            self.weight is not None,
            self._weight_scale(labelled),
        )

    def _weight_scale(self, lines: pd.DataFrame) -> float:
        """The mean case weight, or 1 where the weights are whole and small, and so count rows."""
        if not self.weight or lines.empty:
            return 1.0
        mean = lines["case_weights"].sum() / lines["n"].sum()
        return float(mean) if lines["fractions"].any() or mean > MAX_MEAN_FREQUENCY else 1.0

    def _aside(self) -> str:
        """The test of `Applied.set_aside`, or nothing. It is about the first of several targets."""
        column, syntax, kept = self.first_target, self.syntax, self.kept
        if column is None:
            return ""
        y = self.names[column.name]
        if not column.continuous:
            return f"{y} IN {syntax.strings(list(kept.drop_labels))}" if kept.drop_labels else ""
        dropped = pd.to_numeric(pd.Series(kept.drop_labels, dtype=object), errors="coerce").dropna()
        limits = [("<", kept.target_min), (">", kept.target_max), *(("=", n) for n in dropped)]
        return " OR ".join(
            f"{y} {sign} {syntax.number(float(n))}" for sign, n in limits if n is not None
        )

    def _y(self) -> str:
        """The target: a label, 0 or 1 where it is cut in two, a rank, or a finite number."""
        target, syntax = self.model.schema.target, self.syntax
        if self.target is None:
            return "CAST(NULL AS INTEGER)"
        y = self._as_double(self.target) if self.target.continuous else self.names[target.name]
        if target.above is not None:
            y = f"CAST({y} > {syntax.number(target.above)} AS INTEGER)"
        elif target.scale:
            numbers, labels = (
                map(syntax.number, target.scale),
                map(syntax.string, target.scale_labels),
            )
            steps = enumerate(numbers if self.target.continuous else labels, 1)
            y = f"CASE {y} {' '.join(f'WHEN {step} THEN {rank}' for rank, step in steps)} END"
            y = f"CAST({y} AS {syntax.double})"
        elif self.loss:
            y = f"CASE WHEN ABS({y}) < {syntax.number(np.inf)} THEN {y} END"
        return f"CASE WHEN {aside} THEN NULL ELSE {y} END" if (aside := self._aside()) else y

    def _classes(self, labels: pd.Series) -> Floats:
        """As `Target.encode` gives them. For a mean, every row with a response is of class 0."""
        target = self.model.schema.target
        if self.target is None or self.loss or target.above is not None:
            return labels.to_numpy(np.float64, na_value=np.nan)
        return target.encode(labels)

    def _bin(self, column: Column, bins: Bins) -> str:
        """As `Bins.shares_of` places a value."""
        value, syntax, rest = self.names[column.name], self.syntax, len(bins.shares) - 2
        if column.kind == "date" and not column.formula:
            value = syntax.epoch.format(value)
        missing = np.array([np.nan if column.fill is None else column.fill])
        tests = [f"{value} <= {syntax.number(edge)}" for edge in bins.edges]
        tests += [f"{value} = {syntax.string(column.levels[level])}" for level in bins.levels]
        arms = " ".join(f"WHEN {test} THEN {at}" for at, test in enumerate(tests))
        of_missing = bins.shares_of(missing, None).argmax()
        return f"CASE WHEN {value} IS NULL THEN {of_missing} {arms} ELSE {rest} END"

    def _is_unusual(self, column: Column) -> str:
        """NULL if missing, 1 for an unseen label or an unreadable value, and otherwise 0."""
        value, syntax = self.names[column.name], self.syntax
        if column.kind == "category" and column.levels:
            known = f"{value} IN {syntax.strings(list(column.levels))}"
            return f"CASE WHEN {known} THEN 0 WHEN {value} IS NOT NULL THEN 1 END"
        text = f"LOWER(TRIM(CAST({self.cells[column.name]} AS {self.remote.text})))"
        markers = sorted({one.strip().lower() for one in (*MARKERS, *column.markers, "nan", "")})
        is_filled = f"{text} NOT IN {syntax.strings(markers)}"
        if has_missing_numbers(column):
            is_filled += f" AND {syntax.to_number.format(text)} IS NULL"
        return f"CASE WHEN {value} IS NOT NULL THEN 0 WHEN {is_filled} THEN 1 END"


def _locate(remote: Remote, schema: Schema) -> dict[str, int]:
    """Columns are found by name, as in a file."""
    empty = remote.schema.empty_table()
    return locate(Grid("generated", empty.column_names, empty.columns, ReadOptions()), schema)


def _listed(values: dict[str, str]) -> str:
    return ",\n".join(f"{value} AS {name}" for name, value in values.items())
