"""The tree as a PMML 4.4 TreeModel, for SAS, SPSS and Java scorers. It takes typed columns.

A missing value takes its node's `defaultChild`. The branch for unseen categories lists the levels
that do not take it. A node's id is its segment number.
"""

import re
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..analysis.predict import answers
from ..data.schema import Column
from ..errors import UserError
from ..runtime.version import VERSION
from ..tree.conditions import Condition, branch_condition
from ..tree.model import TreeModel
from ..wording import listing
from .pmml_fields import Fields, data_type, element, number, spellings
from .scoring_plan import compared_levels, estimate_notes, last_moment

NAMESPACE = "http://www.dmg.org/PMML-4_4"
MOST_DEPTH = 240
"""libxml2, which many programs read XML with, stops at 256 levels."""
_OPERATORS = {">": "greaterThan", "<=": "lessOrEqual"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_pmml(model: TreeModel) -> str:
    """The document. A tree that PMML cannot express raises a `UserError` that says why."""
    model = model.narrowed
    _refuse_unsupported(model)
    schema, target = model.schema, model.schema.target
    fields = Fields(schema)
    covered = element("True")
    if schema.where:
        covered = _simple(fields.derive_filter(schema.where), "equal", "1")
    root = _Writer(model, fields, answers(model)).node(0, covered)

    predicted = fields.free_name(target.column.name_in_file)
    kind = {"optype": "continuous", "dataType": "double"}
    if target.classes:
        kind = {"optype": "categorical", "dataType": "string"}
    classes = [element("Value", value=label) for label in target.classes]
    dictionary = [*fields.data_fields, element("DataField", *classes, name=predicted, **kind)]

    def output(name: str, feature: str, **attributes: str) -> Element:
        return element("OutputField", name=fields.free_name(name), feature=feature, **attributes)

    share = {"optype": "continuous", "dataType": "double"}
    outputs = [
        output("prediction", "predictedValue", **kind),
        *(output(f"probability_{c}", "probability", value=c, **share) for c in target.classes),
        output("segment", "entityId", optype="categorical", dataType="string"),
    ]
    tree = element(
        "TreeModel",
        element(
            "MiningSchema",
            *fields.mining_fields,
            element("MiningField", name=predicted, usageType="target"),
        ),
        element("Output", *outputs),
        *([element("LocalTransformations", *fields.derived)] if fields.derived else []),
        root,
        functionName="classification" if target.classes else "regression",
        missingValueStrategy="defaultChild",
        splitCharacteristic="multiSplit",
    )
    notes = [element("Annotation", text=note) for note in pmml_notes(model)]
    document = element(
        "PMML",
        element("Header", element("Application", name="Treelens", version=VERSION), *notes),
        element("DataDictionary", *dictionary, numberOfFields=str(len(dictionary))),
        tree,
        xmlns=NAMESPACE,
        version="4.4",
    )
    ElementTree.indent(document, " ")
    text = ElementTree.tostring(document, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def pmml_notes(model: TreeModel) -> list[str]:
    """What to know before scoring with it. They hold users' text, so show them literally."""
    units = [
        f"{column.name_in_file} in {column.unit or 'seconds'}"
        for column in model.narrowed.schema.inputs
        if column.kind == "duration" or (column.kind == "number" and column.unit)
    ]
    notes = [f"Give {listing(units, 12)}, as plain numbers."] if units else []
    for column in model.narrowed.schema.inputs:
        if column.kind == "number" and column.written and (margin := column.written.margin):
            notes.append(
                f"In {column.name_in_file}, give a value such as >10 or <10 as its limit plus or "
                f"minus {number(margin)}."
            )
    return notes + estimate_notes(model, model.tree.leaves)


def _refuse_unsupported(model: TreeModel) -> None:
    schema = model.schema
    if len(names := [target.name for target in schema.each_target]) > 1:
        raise UserError(
            f"A PMML tree has one target, and this one has {listing(names)}. "
            "Fit a tree for each, or export SQL or Python."
        )
    if (depth := model.tree.depth.max()) > MOST_DEPTH:
        raise UserError(
            f"PMML cannot nest a tree of depth {depth:,}. Prune it to a depth of {MOST_DEPTH}, "
            "or export SQL or Python."
        )
    for column in (*schema.inputs, *schema.columns, schema.target.column):
        texts = (column.name, column.name_in_file, *column.levels, *column.aliases, *column.markers)
        if found := next(filter(_NOT_IN_XML.search, texts), None):
            raise UserError(
                f"PMML cannot hold the control character in {found!r}, in the column "
                f"{column.name!r}. Take it out of the table, or export SQL or Python."
            )


@dataclass(frozen=True)
class _Writer:
    model: TreeModel
    fields: Fields
    answers: list[str | float]

    def node(self, node: int, predicate: Element) -> Element:
        model, tree, answer = self.model, self.model.tree, self.answers[node]
        found = element(
            "Node",
            predicate,
            id=str(model.numbers[node]),
            score=answer if isinstance(answer, str) else number(answer),
            recordCount=str(tree.rows[node]),
        )
        found.extend(
            element(
                "ScoreDistribution",
                value=label,
                recordCount=str(tree.counts[node, position]),
                probability=number(tree.value[node, position]),
            )
            for position, label in enumerate(model.schema.target.classes)
        )
        if split := tree.split(node):
            for branch, child in enumerate(tree.children(node)):
                condition = branch_condition(split, branch, model.schema)
                if condition.missing:
                    found.set("defaultChild", str(model.numbers[child]))
                found.append(self.node(child, self.predicate(condition)))
        return found

    def predicate(self, condition: Condition) -> Element:
        column = self.model.schema.columns[condition.column]
        field = self.fields.name_of(column)
        if condition.only_missing:
            return _simple(field, "isMissing") if condition.missing else element("False")
        if condition.levels is not None:
            by_level = spellings(column)
            values = [v for level in compared_levels(condition, column) for v in by_level[level]]
            if values:
                return _among(field, values, column, negated=condition.unseen)
        tests = [
            _simple(field, _OPERATORS[sign], _bound(end, column)) for sign, end in condition.bounds
        ]
        if not tests:  # The branch takes every known value.
            return element("True") if condition.missing else _simple(field, "isNotMissing")
        return _joined("and", tests)


def _among(field: str, values: list[str], column: Column, negated: bool) -> Element:
    # Scorers disagree on how an array escapes quotation marks and backslashes.
    if len(values) == 1 or any(re.search(r'["\\\t\n\r]', value) for value in values):
        tests = [_simple(field, "notEqual" if negated else "equal", value) for value in values]
        return _joined("and" if negated else "or", tests)
    is_text = data_type(column) == "string"
    array = element(
        "Array",
        text=" ".join(f'"{value}"' if is_text else value for value in values),
        type="string" if is_text else "real",
        n=str(len(values)),
    )
    operator = "isNotIn" if negated else "isIn"
    return element("SimpleSetPredicate", array, field=field, booleanOperator=operator)


def _simple(field: str, operator: str, value: str | None = None) -> Element:
    given = {} if value is None else {"value": value}
    return element("SimplePredicate", field=field, operator=operator, **given)


def _joined(operator: str, tests: list[Element]) -> Element:
    if len(tests) == 1:
        return tests[0]
    return element("CompoundPredicate", *tests, booleanOperator=operator)


def _bound(value: float, column: Column) -> str:
    kind = data_type(column)
    if kind == "double":
        return number(value)
    moment = last_moment(value)
    if kind == "date":
        return moment.date().isoformat()
    return moment.time().isoformat() if kind == "time" else moment.isoformat()
