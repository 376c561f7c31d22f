"""A schema's columns as PMML fields. Computed columns and the row filter are derived fields."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from ..data import formulas
from ..data.schema import Column, Formula, Schema, are_booleans
from ..errors import UserError
from ..present.names import unused_name
from .scoring_plan import LabelSteps, NumberSteps

if TYPE_CHECKING:
    from ..data.expressions import Term

_FUNCTIONS = {"power": "pow", "least": "min", "greatest": "max"}
_COMPARISONS = {"=": "equal", "<": "lessThan", "<=": "lessOrEqual"}
_ARITHMETIC = {"+", "-", "*", "/", "abs", "sqrt", "ln", "power"}


def element(tag: str, /, *children: Element, text: str | None = None, **attributes: str) -> Element:
    found = Element(tag, attributes)
    found.text = text
    found.extend(children)
    return found


def number(value: float) -> str:
    """With every digit."""
    return repr(float(value) + 0.0).removesuffix(".0").replace("inf", "INF")


def data_type(column: Column) -> str:
    """Categories that are all numbers are doubles, so that 2 and 2.0 are the same one."""
    if column.kind == "date":
        return "dateTime" if column.timed else "date"
    if column.kind == "time":
        return "time"
    if column.continuous:
        return "double"
    if column.formula or are_booleans(column.levels):
        return "string"
    steps = LabelSteps.of(column)
    is_coded = set(steps.numbered.values()) == set(column.levels)
    return "double" if is_coded and not (steps.respelled or steps.caseless) else "string"


def spellings(column: Column) -> dict[str, list[str]]:
    """The values that stand for each level: its own name, and those that were merged into it."""
    if data_type(column) == "double":
        return {level: [number(code)] for code, level in LabelSteps.of(column).numbered.items()}
    others = {alias.strip(): level for alias, level in column.aliases.items()}
    if are_booleans(column.levels):  # As scorers write a boolean.
        others |= {level.lower(): level for level in column.levels}
    found = {level: [level] for level in column.levels}
    for alias, level in others.items():
        if level in found and alias not in found:
            found[level].append(alias)
    return found


def _valid_intervals(column: Column) -> list[Element]:
    """PMML has no range of missing values. Those in it are invalid, and get no prediction."""
    if not column.missing_range:
        return []
    ends = zip(("rightMargin", "leftMargin"), column.missing_range, strict=True)
    finite = [{side: number(end)} for side, end in ends if math.isfinite(end)]
    return [element("Interval", closure="openOpen", **margin) for margin in finite]


def _data_field(column: Column, in_formula: bool) -> Element:
    """A formula's column lists no valid values, as a function would refuse an unseen one."""
    kind, valid, missing = data_type(column), [], []
    optype = "continuous" if kind == "double" else "ordinal"
    if column.kind == "number":
        missing = [number(marker) for marker in NumberSteps.of(column).missing]
    elif not column.continuous:
        optype, missing = "categorical", LabelSteps.of(column).missing
        valid = [value for values in spellings(column).values() for value in values]
    return element(
        "DataField",
        *_valid_intervals(column),
        *(element("Value", value=value) for value in valid if not in_formula),
        *(element("Value", value=value, property="missing") for value in missing),
        name=column.name_in_file,
        optype=optype,
        dataType=kind,
    )


class Fields:
    """The fields of one document, each with a name of its own."""

    def __init__(self, schema: Schema) -> None:
        inputs = schema.inputs
        computed = schema.with_columns(*(column for column in schema.columns if column.formula))
        self.data_fields = [_data_field(column, column in computed.inputs) for column in inputs]
        self.mining_fields = [
            element(
                "MiningField",
                name=column.name_in_file,
                invalidValueTreatment="returnInvalid" if column.continuous else "asIs",
            )
            for column in inputs
        ]
        self.derived: list[Element] = []
        self._names = {column.name: column.name_in_file for column in inputs}
        self._taken = set(self._names.values())
        self._terms: dict[Term, Element] = {}
        for column in schema.columns:
            if column.formula:
                term = formulas.term_of(column.formula)
                value = self._value(term, f"the computed column {column.name}")
                self._names[column.name] = self._derive(column.name, value, term.type)

    def name_of(self, column: Column) -> str:
        return self._names[column.name]

    def free_name(self, name: str) -> str:
        """Take this name or, if a field has it, one with `tl_` before it."""
        name = unused_name(name, self._taken, "tl_{}")
        self._taken.add(name)
        return name

    def derive_filter(self, where: Formula) -> str:
        """The name of a field that is 1 for the rows that the tree is about, and else 0."""
        holds = self._value(formulas.term_of(where, condition=True), "the row filter")
        return self._derive("tl_filter", _if(_is(holds, 1), _constant(1), _constant(0)))

    def _derive(self, name: str, value: Element, kind: str = "number") -> str:
        optype, data = ("categorical", "string") if kind == "label" else ("continuous", "double")
        name = self.free_name(name)
        self.derived.append(element("DerivedField", value, name=name, optype=optype, dataType=data))
        return name

    def _step(self, value: Element, kind: str = "number") -> Element:
        name = self._derive(f"tl_step_{len(self.derived) + 1}", value, kind)
        return element("FieldRef", field=name)

    def _value(self, term: Term, owner: str) -> Element:
        """A constant, or a reference to a field. A condition is 1, 0 or missing, as in SQL."""
        if term.type == "date" or (term.operation == "column" and term.value.kind == "time"):
            what = "a date" if term.type == "date" else "a time"
            raise _refusal(owner, f"calculates with {what}")
        if term.type == "missing":
            return element("Constant", dataType="double", missing="true")
        if term.operation == "value":
            return _constant(term.value)
        if term.operation == "column":
            return self._column(term.value, owner)
        if term not in self._terms:
            parts = [self._value(part, owner) for part in term.parts]
            self._terms[term] = self._step(self._operation(term, parts, owner), term.type)
        return self._terms[term]

    def _column(self, column: Column, owner: str) -> Element:
        if not column.continuous and data_type(column) == "double":
            raise _refusal(owner, f"reads the numbered categories of {column.name}")
        value = element("FieldRef", field=column.name_in_file)
        for level, (_, *others) in ({} if column.continuous else spellings(column)).items():
            if others:
                is_other = _apply("isIn", value, *map(_constant, others))
                value = self._step(
                    _if_known([value], _if(is_other, _constant(level), value)), "label"
                )
        return value

    def _operation(self, term: Term, parts: list[Element], owner: str) -> Element:
        operation, one, zero = term.operation, _constant(1), _constant(0)
        if operation in _ARITHMETIC:
            function = _FUNCTIONS.get(operation, operation)
            result = _apply(function, *parts, invalidValueTreatment="asMissing")
            return _finite(self._step(_if_known(parts, result)))
        if operation in _COMPARISONS:
            # Java has -0.0 below 0.0. Adding zero makes them one number.
            sides = (
                parts if term.parts[0].type == "label" else [_apply("+", x, zero) for x in parts]
            )
            return _if_known(parts, _if(_apply(_COMPARISONS[operation], *sides), one, zero))
        match operation, parts:
            case "floor", [x]:  # PMML's own gives an integer, which can overflow.
                x = self._step(_finite(x))
                return _if_known([x], _apply("rint", _apply("-", x, _apply("modulo", x, one))))
            case "least" | "greatest", _:
                return _if_known(parts, _apply(_FUNCTIONS[operation], *parts))
            case "not", [x]:
                return _if_known(parts, _apply("-", one, x))
            case "and", [a, b]:
                return _if(_apply("or", _is(a, 0), _is(b, 0)), zero, _if_known(parts, one))
            case "or", [a, b]:
                return _if(_apply("or", _is(a, 1), _is(b, 1)), one, _if_known(parts, zero))
            case "is missing", [x]:
                return _if(_apply("isMissing", x), one, zero)
            case "coalesce", [a, b]:
                return _if(_apply("isMissing", a), b, a)
            case "if", [test, then, otherwise]:
                return _if(_is(test, 1), then, otherwise)
        raise _refusal(owner, f"uses {operation.upper()}")


def _refusal(owner: str, why: str) -> UserError:
    return UserError(
        f"PMML cannot express {owner}, which {why}. Add its result to the table as a column, "
        "or export SQL or Python."
    )


def _constant(value: float | str) -> Element:
    if isinstance(value, str):
        return element("Constant", text=value, dataType="string")
    return element("Constant", text=number(value), dataType="double")


def _apply(function: str, *parts: Element, **attributes: str) -> Element:
    return element("Apply", *parts, function=function, **attributes)


def _if(*parts: Element) -> Element:
    """With a false test and no third part, the result is missing."""
    return _apply("if", *parts)


def _if_known(operands: list[Element], value: Element) -> Element:
    """Missing if an operand is. Some scorers raise an error on a missing operand."""
    for operand in operands:
        if operand.tag != "Constant" or operand.get("missing"):
            value = _if(_apply("isNotMissing", operand), value)
    return value


def _is(condition: Element, value: int) -> Element:
    return _apply("equal", condition, _constant(value), mapMissingTo="false")


def _finite(value: Element) -> Element:
    is_finite = _apply("lessOrEqual", _apply("abs", value), _constant(sys.float_info.max))
    return _if_known([value], _if(is_finite, value))
