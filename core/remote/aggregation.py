"""One aggregate query that sends every row of a table down a tree, inside the table's engine.

The rows are read and routed by the same SQL that the export gives. What comes back is a line for
each leaf and class, and for a check one for each bin of each column.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis.full_table import Oddities, Totals
from ..analysis.population import Bins, Population
from ..data.read_options import ReadOptions
from ..data.schema import Column, Schema
from ..errors import UserError
from ..export.dialects import SYNTAX
from ..export.sql import choice_sql, rows_sql
from ..export.sql_cells import formula_sql
from ..prepare.preparation import Preparation
from ..reading.cells import MARKERS
from ..reading.grid import Grid
from ..reading.scoring import locate
from ..tree.model import TreeModel
from ..types import Floats
from ..wording import listing
from .engines import Remote

OUTSIDE = -1
"""In place of a leaf, for a row that the tree's filter leaves out, or that weighs nothing."""
ASIDE = -2
"""And for one that a check leaves out for its target, as training did."""
_POWERS = ("{0}", "ABS({0})", "{0} * {0}", "{0} * {0}", "{0} * {0} * {0}", "{0} * {0} * {0} * {0}")


@dataclass(frozen=True, eq=False)
class Answer:
    totals: Totals
    oddities: Oddities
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
        wanted = schema.with_columns(
            *schema.columns, schema.target.column, *filter(None, [then.weight])
        )
        self.cells = {name: remote.columns[at] for name, at in _locate(remote, wanted).items()}
        if absent := [c.name_in_file for c in schema.inputs if c.name not in self.cells]:
            raise UserError(
                f"There is no column named {listing(absent)} in {remote.name}. Add or rename it."
            )
        self.target, self.weight = (
            column
            if column and all(c.name in self.cells for c in schema.inputs_of(column))
            else None
            for column in (schema.target.column, then.weight)
        )
        columns = {c.name: c for c in (*schema.columns, self.target, self.weight) if c}
        self.schema = schema.with_columns(*columns.values())
        read = dict.fromkeys([*(c.name for c in self.schema.inputs), *columns])
        self.names = {name: f"v{at}" for at, name in enumerate(read)}
        self.binned = [(c, then.bins[c.name]) for c in schema.columns if c.name in then.bins]
        self.binned = self.binned * shifts
        self.watched = schema.inputs * shifts
        own = dict(zip(map(str.casefold, remote.schema.names), remote.columns, strict=True))
        keys = [own.get(name.casefold(), "") for name in then.groups] * shifts
        self.keys = keys if all(keys) else []

    @property
    def is_regression(self) -> bool:
        return self.target is not None and not self.model.schema.target.classes

    def sql(self) -> str:
        model, syntax, names, tree = self.model, self.syntax, self.names, self.model.tree
        places = tree.leaf_position.tolist()
        leaf, inside = choice_sql(model, places, names, syntax), []
        weight = f"CAST({names[self.weight.name]} AS {syntax.double})" if self.weight else "1"
        if self.weight:
            inside.append(f"{weight} > 0 AND {weight} < {syntax.number(np.inf)}")
        if model.schema.where:
            inside.append(f"({formula_sql(model.schema.where, names, syntax, condition=True)})")
        if self.shifts and (aside := self._aside()):
            leaf = f"CASE WHEN {aside} THEN {ASIDE} ELSE\n{leaf}\nEND"
        if inside:
            leaf = f"CASE WHEN {' AND '.join(inside)} THEN\n{leaf}\nELSE {OUTSIDE} END"
        values = {"leaf": leaf, "w": weight, "y": self._y()}
        sums = {"n": "COUNT(*)"} | ({"w": "SUM(w)", "ww": "SUM(w * w)"} if self.weight else {})
        label, means = "y", ""
        if self.is_regression:
            means = ", ".join(
                f"({at}, CAST({syntax.number(mean)} AS {syntax.double}))"
                for at, mean in enumerate(model.outcomes[tree.leaves].tolist())
            )
            means = f" LEFT JOIN (VALUES {means}) AS means(of_leaf, mean) ON leaf = of_leaf"
            label = "CASE WHEN y IS NOT NULL THEN 0 END"
            for side, mean in enumerate(("mean", syntax.number(float(tree.rates[0, 0])))):
                for at, power in enumerate(_POWERS):
                    sums[f"e{side}{at}"] = f"SUM(w * {power.format(f'(y - {mean})')})"
        values |= {f"b{at}": self._bin(*pair) for at, pair in enumerate(self.binned)}
        for at, column in enumerate(self.watched):
            values[f"o{at}"] = self._oddness(column)
            sums |= {f"filled{at}": f"COUNT(o{at})", f"odd{at}": f"SUM(o{at})"}
        if self.keys:
            known = " OR ".join(f"{key} IS NOT NULL" for key in self.keys)
            values["unit"] = f"CASE WHEN {known} THEN {self.remote.hashed(self.keys)} END"
            sums["units"] = "COUNT(DISTINCT unit) + COUNT(*) - COUNT(unit)"

        cells = {name: cell for name, cell in self.cells.items() if name in names}
        rows = rows_sql(self.schema, names, syntax, f"{self.remote.table} AS data", cells)
        routed = f"(SELECT\n{_listed(values)}\nFROM {rows} AS cells{syntax.fence})"
        bins = [f"b{at}" for at in range(len(self.binned))]
        keyed = f"(SELECT *, {label} AS label, leaf >= 0 AS inside FROM {routed} AS routed{means})"
        keys, groups = ["leaf", "label"], "leaf, label"
        if others := [f"(inside, {name})" for name in bins] + ["(inside)"] * bool(self.keys):
            keys, groups = (
                [*keys, "inside", *bins],
                f"GROUPING SETS (({groups}), {', '.join(others)})",
            )
        return (
            f"SELECT {', '.join(keys)},\n{_listed(sums)}\nFROM {keyed} AS keyed GROUP BY {groups}"
        )

    def answer(self, found: pd.DataFrame) -> Answer:
        tree, target = self.model.tree, self.model.schema.target
        # Sums of whole numbers come as decimals.
        found = found.astype({name: float for name in found if name not in ("label", "inside")})
        found = found if self.weight else found.assign(w=found["n"], ww=found["n"])
        lines = found[found["leaf"] >= 0]
        leaf, y = lines["leaf"].to_numpy(np.intp), self._classes(lines["label"])
        sizes, known = lines[["n", "w", "ww"]].to_numpy(), y >= 0
        labelled = np.zeros((3, tree.n_leaves, max(1, len(target.classes))))
        for cells, part in zip(labelled, sizes[known].T, strict=True):
            np.add.at(cells, (leaf[known], y[known].astype(np.intp)), part)
        errors = None
        if self.is_regression:
            errors = np.zeros((2, tree.n_leaves, len(_POWERS) + 1))
            for side in range(2):
                names = ["w", *(f"e{side}{at}" for at in range(len(_POWERS)))]
                errors[side, leaf[known]] = lines[names].to_numpy()[known]
        rows, weight, squares = np.array([np.bincount(leaf, n, tree.n_leaves) for n in sizes.T])
        totals = Totals(
            self.model,
            rows.astype(np.int64),
            weight,
            squares.sum(),
            labelled,
            errors,
            bool(self.weight),
        )

        others = found[found["inside"].eq(True)] if "inside" in found else found[:0]
        bins = {}
        for at, (column, then) in enumerate(self.binned):
            own = others.dropna(subset=f"b{at}")
            shares = np.bincount(own[f"b{at}"].astype(np.intp), own["w"], len(then.shares))
            bins[column.name] = shares / (shares.sum() or 1.0)
        odd = {
            column.name: (int(lines[f"filled{at}"].sum()), int(lines[f"odd{at}"].sum()))
            for at, column in enumerate(self.watched)
        }
        outside, aside = (int(found["n"][found["leaf"] == at].sum()) for at in (OUTSIDE, ASIDE))
        strange = int(sizes[y < 0, 0].sum())
        oddities = Oddities(outside, aside, strange, self.target is not None, odd)
        groups = int(others["units"].max()) if self.keys and len(others) else None
        return Answer(totals, oddities, bins, groups)

    def _aside(self) -> str:
        """The test of `Applied.set_aside`, or nothing. It is about the first of several targets."""
        column, syntax, kept = self.target, self.syntax, self.kept
        if column is None or column.name != self.model.each_target[0].schema.target.name:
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
        target, syntax = self.model.schema.target, self.syntax
        if self.target is None:
            return "CAST(NULL AS INTEGER)"
        y = self.names[target.name]
        if self.target.continuous:
            y = f"CAST({y} AS {syntax.double})"
        if target.above is not None:
            y = f"CAST({y} > {syntax.number(target.above)} AS INTEGER)"
        elif not target.classes:
            y = f"CASE WHEN ABS({y}) < {syntax.number(np.inf)} THEN {y} END"
        return f"CASE WHEN {aside} THEN NULL ELSE {y} END" if (aside := self._aside()) else y

    def _classes(self, labels: pd.Series) -> Floats:
        """As `Target.encode` gives them. In regression, every row with a target is of class 0."""
        target = self.model.schema.target
        if self.target is None or self.is_regression or target.above is not None:
            return labels.to_numpy(np.float64, na_value=np.nan)
        return target.encode(labels)

    def _bin(self, column: Column, bins: Bins) -> str:
        """As `Bins.shares_of` places a value."""
        value, syntax, rest = self.names[column.name], self.syntax, len(bins.shares) - 2
        if column.kind == "date" and not column.formula:
            value = syntax.epoch.format(value)
        gap = np.array([np.nan if column.fill is None else column.fill])
        tests = [f"{value} <= {syntax.number(edge)}" for edge in bins.edges]
        tests += [f"{value} = {syntax.string(column.levels[level])}" for level in bins.levels]
        arms = " ".join(f"WHEN {test} THEN {at}" for at, test in enumerate(tests))
        of_gaps = bins.shares_of(gap, None).argmax()
        return f"CASE WHEN {value} IS NULL THEN {of_gaps} {arms} ELSE {rest} END"

    def _oddness(self, column: Column) -> str:
        """NULL for a gap, 1 for an unseen label or an unreadable value, and otherwise 0."""
        value, syntax = self.names[column.name], self.syntax
        if column.kind == "category" and column.levels:
            known = f"{value} IN {syntax.strings(list(column.levels))}"
            return f"CASE WHEN {known} THEN 0 WHEN {value} IS NOT NULL THEN 1 END"
        text = f"LOWER(TRIM(CAST({self.cells[column.name]} AS {self.remote.text})))"
        gaps = sorted({marker.strip().lower() for marker in (*MARKERS, *column.markers, "nan", "")})
        is_filled = f"{text} NOT IN {syntax.strings(gaps)}"
        return f"CASE WHEN {value} IS NOT NULL THEN 0 WHEN {is_filled} THEN 1 END"


def _locate(remote: Remote, schema: Schema) -> dict[str, int]:
    """Columns are found by name, as in a file."""
    empty = remote.schema.empty_table()
    return locate(Grid("generated", empty.column_names, empty.columns, ReadOptions()), schema)


def _listed(values: dict[str, str]) -> str:
    return ",\n".join(f"{value} AS {name}" for name, value in values.items())
