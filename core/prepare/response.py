"""What a tree is grown on: the targets' values and the weight of every row of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..data.schema import Target
from ..data.table import Table
from ..errors import UserError
from ..objective import base, objective_class
from ..types import Bools, Floats, Ints
from ..wording import listing, plural
from .exclusions import Exclusions
from .preparation import Preparation
from .roles import read_weights


@dataclass(frozen=True, eq=False)
class Response:
    """Each array covers the whole table, and is meaningful only in the rows that are kept."""

    targets: tuple[Target, ...]
    values: tuple[Floats, ...]
    """For each target, the objective's response."""
    weights: Floats | None
    """None where all rows count alike."""
    response_weights: Floats | None = None
    """The factor of `weights` that the objective gives, such as the exposure."""
    raw: Mapping[str, Floats] = field(default_factory=dict)
    """As `Dataset.raw`."""

    @property
    def target(self) -> Target:
        """The first target, by which the split is stratified."""
        return self.targets[0]

    @property
    def y(self) -> Floats:
        """The values of the first target."""
        return self.values[0]


def read_response(
    table: Table, preparation: Preparation, targets: tuple[Target, ...], exclusions: Exclusions
) -> Response:
    """Return the response of all rows, and exclude those that lack a target's value or a weight."""
    encoded = [target.encode(table.frame[target.name]) for target in targets]
    for target, y in zip(targets, encoded, strict=True):
        lacking = "a missing or infinite" if np.isinf(y).any() else "no"
        where = " on its scale" if target.scale else ""
        exclusions.exclude(~np.isfinite(y), f"with {lacking} {target.name}{where}")
    columns = _auxiliary_columns(table, targets[0], exclusions)
    weights = _weights(table, preparation, exclusions)
    responses = [
        _response_of(target, y, columns, exclusions.kept)
        for target, y in zip(targets, encoded, strict=True)
    ]
    own = responses[0].weights
    if own is not None:
        weights = own if weights is None else own * weights
    values = tuple(response.values for response in responses)
    raw = {"target": encoded[0], **columns} if columns else {}
    return Response(targets, values, weights, own, raw)


def _auxiliary_columns(table: Table, target: Target, exclusions: Exclusions) -> dict[str, Floats]:
    """The encoded columns by role. A row is excluded if its label is missing, or has no code."""
    columns = {}
    for role, column in target.auxiliary.items():
        cells = table.frame[column.name]
        columns[role] = target.encode_auxiliary(role, cells)
        if role in target.codes:
            exclusions.exclude(cells.isna().to_numpy(), f"with no {column.name}")
            labels = listing([f"“{label}”" for label in target.codes[role]], joiner="or")
            reason = f"where {column.name} is not {labels}"
            exclusions.exclude(np.isnan(columns[role]), reason, is_warning=False)
    return columns


def _response_of(
    target: Target, y: Floats, columns: Mapping[str, Floats], kept: Bools
) -> base.Response:
    """The objective's response. A kept row that fails one of its requirements is refused."""
    response, requirements = response_and_requirements(target, y, columns)
    for requirement in requirements:
        if len(rows := np.flatnonzero(kept & ~requirement.met)):
            raise UserError(
                f"{describe_fault(target, requirement, name_rows(rows))} "
                "Correct the table, or filter such rows out."
            )
    return response


def response_and_requirements(
    target: Target, y: Floats, columns: Mapping[str, Floats]
) -> tuple[base.Response, list[base.Requirement]]:
    """Return the response of some rows, and what each must meet for its response to be usable.

    `y` is the encoded target, and `columns` are its encoded auxiliary columns, by role.
    """
    objective = objective_class(target.task)
    with np.errstate(invalid="ignore", divide="ignore"):
        return objective.response(y, columns), objective.requirements(y, columns)


def describe_fault(target: Target, requirement: base.Requirement, rows: str) -> str:
    """`claims is negative in row 3. A count must be zero or more.`"""
    column = target.auxiliary.get(requirement.role, target.column)
    return f"{column.name} is {requirement.fault} in {rows}. {requirement.rule}"


def name_rows(positions: Ints) -> str:
    """`row 3`, or `rows 3, 8, 9, 12, 40 and 7 more`. Rows are counted from 1, below the header."""
    numbers = [str(position + 1) for position in positions]
    return f"{plural('row', len(numbers))} {listing(numbers)}"


def _weights(table: Table, preparation: Preparation, exclusions: Exclusions) -> Floats | None:
    """The weight column, times the sampling weights where the table is a stratified sample."""
    sampling_weights = table.drawn.weights(len(table.frame)) if table.drawn else None
    if preparation.weight is None:
        return sampling_weights
    weights = read_weights(table, preparation.weight, exclusions.kept)
    exclusions.exclude(np.isnan(weights), f"with a missing or zero {preparation.weight}")
    fractions = np.flatnonzero(exclusions.kept & (weights != np.floor(weights)))
    if preparation.weight_kind == "counts" and len(fractions):
        raise UserError(
            f"{preparation.weight} is no whole number in {name_rows(fractions)}, so it cannot "
            "count cases. Say that the weights are sampling weights."
        )
    return weights if sampling_weights is None else weights * sampling_weights


def reweight_to_true_rate(response: Response, training_rows: Ints, rate: float) -> Response:
    """Return the response weighted so that the positive class has this rate in the training rows.

    The total weight of the training rows does not change.
    """
    target = response.target
    if target.positive is None:
        raise UserError(
            f"A true rate needs two classes, and {target.name} has "
            f"{listing(target.classes) if target.classes else 'numbers'}. Leave it unset."
        )
    weights = np.ones(len(response.y)) if response.weights is None else response.weights
    is_positive = response.y == target.positive
    observed = np.average(is_positive[training_rows], weights=weights[training_rows])
    factors = np.where(is_positive, rate / observed, (1 - rate) / (1 - observed))
    return replace(response, weights=weights * factors)
