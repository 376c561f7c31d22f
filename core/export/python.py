"""The tree as a Python function that needs nothing beyond the standard library.

Users' text enters the code only through `repr`, and never in a comment or a name.
"""

import inspect
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from keyword import kwlist
from typing import Any

from ..data import formulas
from ..data.schema import Column, Formula
from ..present.reasons import reason_codes
from ..reading import dates, times
from ..reading.labels import BOOLEAN_VALUES
from ..tree.conditions import Condition
from ..tree.model import TreeModel
from ..wording import count
from . import python_cells, scoring_plan
from .scoring_plan import Case, cases, compared_levels, estimate_notes

INDENT = "    "
RESERVED = {"row", "float", "str", "dict", "datetime", "re", "abs", "math", "operator"}
RESERVED |= {"min", "max", *kwlist}
TITLE = '"""A decision tree, exported by Treelens."""'
IMPORTS = ("import re", "from datetime import datetime, timedelta", "from typing import Any")
HEAD = '''def predict(row):
    """The prediction for one row: a dict by column name, in which None is missing."""
    return _leaf(row)[0]


def segment(row):
    """The number of the row's segment, and its name or None."""
    return _leaf(row)[1:3]


def reason(row):
    """Why the row has no prediction, if one of its cells cannot be read. Otherwise None."""
    return _leaf(row)[3]


def _leaf(row):'''
REASON_CODES = '''def reason_codes(row):
    """The conditions that raise the row's prediction most, in order. None without a prediction."""
    return _REASON_CODES.get(_leaf(row)[1])'''
TIDY = r"""    # A CSV file's header can come with spaces, or with a byte order mark.
    row = {str(name).strip("\ufeff \t"): row[name] for name in row.keys()} | dict(row)"""
READERS: dict[str, tuple[Callable[..., Any], ...]] = {
    "number": (python_cells._number, python_cells._text),
    "category": (python_cells._label,),
    "text": (python_cells._label,),
    "date": (python_cells._date, python_cells._seconds, python_cells._text),
    "time": (python_cells._time, python_cells._seconds, python_cells._text),
    "duration": (python_cells._duration, python_cells._text),
}
"""The function that reads each kind, and those that it calls."""


def to_python(model: TreeModel, reasons: int = 0) -> str:
    """A module with `predict(row)`, `segment(row)`, `reason(row)` and any `reason_codes(row)`."""
    schema = model.narrowed.schema
    columns, computed = schema.inputs, [column for column in schema.columns if column.formula]
    names = scoring_plan.variable_names((*columns, *computed), "", RESERVED)
    reads, constants = [], []
    for column in columns:
        name, spellings = names[column.name], _spellings(column)
        constant = f"_{name.upper()}_SPELLINGS"
        arguments = f"{_cell(column)}, **{constant}" if spellings else _cell(column)
        reads.append(f"{INDENT}{name} = {READERS[column.kind][0].__name__}({arguments})")
        reads += _checks(column, name)
        if scoring_plan.can_be_unreadable(column):
            constants.append(f"_{name.upper()}_MISSING = {scoring_plan.missing_spellings(column)}")
        lines = "".join(
            f"{INDENT}{key!r}: {_literal(value)},\n" for key, value in spellings.items()
        )
        if spellings:
            constants.append(f"{constant} = {{\n{lines}}}")
    if schema.where:
        covered = _formula(schema.where, names, condition=True)
        reads.append(f"{INDENT}if not {covered}:\n{INDENT * 2}return None, None, None, None")
    reads += [
        f"{INDENT}{names[c.name]} = {_formula(c.formula, names)}" for c in computed if c.formula
    ]
    choices = _Writer(model, names, scoring_plan.predictions(model)).block(cases(model), INDENT)
    body = [HEAD, *([TIDY, *reads, ""] if reads else []), *choices]
    used = dict.fromkeys(function for column in columns for function in READERS[column.kind])
    if any(map(scoring_plan.can_be_unreadable, columns)):
        used[python_cells._is_missing] = None
    readers = [inspect.getsource(function).strip() for function in used]
    imports = [*IMPORTS] if columns or computed or schema.where else []
    if computed or schema.where:
        readers += [formulas.PYTHON_HELPERS.strip(), inspect.getsource(python_cells._epoch).strip()]
        imports[:0] = [f"import {module}" for module in formulas.PYTHON_IMPORTS]
    if reasons:
        readers.insert(0, REASON_CODES)
        constants.append(_reason_table(model, reasons))
    comments = [f"# {note}" for note in estimate_notes(model, model.tree.leaves)]
    opening = "\n".join([TITLE, *comments, "", *imports])
    return "\n\n\n".join([opening.strip(), "\n".join(body), *readers, *constants]) + "\n"


def _reason_table(model: TreeModel, most: int) -> str:
    """By segment number and, with several targets, then by their names."""
    codes = {one.schema.target.name: reason_codes(one, most) for one in model.each_target}
    lines = []
    for leaf in sorted(model.tree.leaves, key=model.numbers.__getitem__):
        own = {name: tuple(by_leaf[leaf]) for name, by_leaf in codes.items()}
        entry = own if len(own) > 1 else own[model.schema.target.name]
        lines.append(f"{INDENT}{model.numbers[leaf]}: {entry!r},\n")
    return f"_REASON_CODES = {{\n{''.join(lines)}}}"


def _checks(column: Column, name: str) -> list[str]:
    """The lines after a number, date or time is read into `name`, for a cell that gave none."""
    lines = []
    if scoring_plan.can_be_unreadable(column):
        arguments = f"{_cell(column)}, _{name.upper()}_MISSING"
        if column.rare_markers == "words":
            arguments += ", words=True"
        lines += [
            f"if {name} is None and not _is_missing({arguments}):",
            f"{INDENT}return None, None, None, {scoring_plan.unreadable_reason(column)!r}",
        ]
    if column.kind == "number" and (marked := scoring_plan.NumberSteps.of(column).missing):
        lines += [f"if {name} in {_literal(marked)}:", f"{INDENT}{name} = None"]
    if column.missing_range:
        low, high = map(_literal, column.missing_range)
        lines += [f"if {name} is not None and {low} <= {name} <= {high}:", f"{INDENT}{name} = None"]
    return [INDENT + line for line in lines]


def _formula(formula: Formula, names: dict[str, str], condition: bool = False) -> str:
    def cell(column: Column) -> str:
        return f"_epoch({names[column.name]})" if column.kind == "date" else names[column.name]

    return formulas.to_python(formula, cell, condition)


@dataclass(frozen=True)
class _Writer:
    model: TreeModel
    names: dict[str, str]
    answers: list[Any]

    def block(self, choices: list[Case], indent: str) -> Iterator[str]:
        for conditions, then in choices:
            inner = indent + INDENT if conditions else indent
            if conditions:
                template = "({})" if len(conditions) > 1 else "{}"
                tests = " and ".join(template.format(self.test(c)) for c in conditions)
                yield f"{indent}if {tests}:"
            if isinstance(then, list):
                yield from self.block(then, inner)
            else:
                rows = count(int(self.model.tree.rows[then]), "training row")
                segment = f"{self.model.numbers[then]}, {self.model.name(then) or None!r}"
                yield f"{inner}return {self.answers[then]!r}, {segment}, None  # {rows}"

    def test(self, condition: Condition) -> str:
        column = self.model.schema.columns[condition.column]
        name = self.names[column.name]
        if condition.only_missing:
            return f"{name} is None" if condition.missing else "False"
        if condition.levels is not None:
            listed = ", ".join(map(repr, compared_levels(condition, column)))
            passes = listed and f"{name} {'not in' if condition.unseen else 'in'} {{{listed}}}"
            if not (condition.unseen or condition.missing):
                return passes
        else:
            tests = (f"{name} {sign} {_bound(end, column)}" for sign, end in condition.bounds)
            passes = " and ".join(tests)
        if condition.missing:
            return f"{name} is None or {passes}" if passes else "True"
        return f"{name} is not None and {passes}" if passes else f"{name} is not None"


def _cell(column: Column) -> str:
    """By the file's name for it, or else by the one that it was given."""
    own, given = column.name_in_file, column.name
    return f"row[{own!r}]" if own == given else f"row[{own!r} if {own!r} in row else {given!r}]"


def _spellings(column: Column) -> dict[str, Any]:
    """The arguments of the column's reader."""
    written, missing = scoring_plan.written_of(column), scoring_plan.marked_moments(column)
    if column.kind == "number":
        steps = vars(scoring_plan.NumberSteps.of(column)) | {
            "words": BOOLEAN_VALUES if column.is_flag else {}
        }
        del steps["missing"]
        return {name: step for name, step in steps.items() if step and (name, step) != ("base", 1)}
    if column.kind == "time":
        return {"pattern": times.CLOCK, "missing": missing}
    if column.kind == "duration":
        forms = [form for form in times.DURATIONS if form in ("h:m:s", *written.clocks)]
        return {"patterns": [times.DURATIONS[form] for form in forms], "missing": missing}
    if column.kind != "date":
        return vars(scoring_plan.LabelSteps.of(column))
    days = tuple(dict.fromkeys(("Y m d", *written.days)))  # A stored date is that, as text.
    return {
        "pattern": dates.pattern(days),
        "forms": {form: dates.FORMS[form] for form in days},
        "last_year": written.last_year,
        "day_zero": written.serial_origin,
        "zones": times.ZONES,
        "missing": missing,
    }


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return f"float('{value}')" if isinstance(value, float) and math.isinf(value) else repr(value)


def _bound(value: float, column: Column) -> str:
    if column.kind == "date" and not column.formula:
        return repr(scoring_plan.last_moment(value)).removeprefix("datetime.")
    return _literal(float(value)).removesuffix(".0")
