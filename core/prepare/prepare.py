"""From a table to training and test rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data.dataset import Dataset
from ..data.formulas import row_filter
from ..data.schema import Column, Formula, Schema, Target
from ..data.table import Table
from ..errors import UserError
from ..objective import objective_class
from ..types import Floats, Ints
from ..wording import listing
from . import notes
from .exclusions import Exclusions
from .frequency_table import write_out
from .groups import Grouping, find_grouping
from .predictors import encode_predictors
from .preparation import Preparation, Role
from .resampling import TrainTestSplit, given_split, random_split, time_split
from .response import Response, read_response, reweight_to_true_rate
from .roles import assign_roles, read_partition, read_times, read_weights
from .target import describe_targets, rows_excluded_by_target, target_name


@dataclass(frozen=True, eq=False)
class Prepared:
    """A table's training and test rows, and how they were made."""

    schema: Schema
    train: Dataset
    test: Dataset
    """May be empty. Both keep the table's order of rows."""
    roles: dict[str, Role]
    """The role of every column in the table."""
    grouping: Grouping
    notes: tuple[str, ...]
    """How the data was prepared. They quote no cell of an unused column."""
    warnings: tuple[str, ...] = ()
    """The notes that tell of something that the user did not ask for."""
    dropped: int = 0
    """How many rows were left out only for a missing value in a predictor."""
    has_own_test_rows: bool = False
    """Whether a partition column or a second file gives the test rows."""
    separated: int = 0
    """How many rows were left out only to keep their group from being in both sets."""

    @cached_property
    def rows(self) -> Ints:
        """The positions in the table of the training and test rows together."""
        return np.sort(np.concatenate([self.train.row_ids, self.test.row_ids]))

    def for_target(self, target: int) -> "Prepared":
        """The same rows, with another of several targets active."""
        train = self.train.for_target(target)
        if train is self.train:
            return self
        return replace(self, schema=train.schema, train=train, test=self.test.for_target(target))


def prepare(table: Table, preparation: Preparation) -> Prepared:
    """Return the table's encoded training and test rows, as the settings ask for them.

    Raises a `UserError` if the settings do not fit the table, or leave nothing to learn from.
    """
    if len(table.columns) == 1:
        raise UserError("Only one column was found, and a tree needs two. Check the separator.")
    exclusions = Exclusions(len(table.frame))
    where = _filter_rows(table, preparation, exclusions)

    targets = describe_targets(table, preparation, exclusions.kept)
    roles = assign_roles(table, preparation, [target.name for target in targets])
    times = _times(table, preparation, exclusions)
    response = read_response(table, preparation, targets, exclusions)
    partition = _partition(table, preparation, exclusions)

    grouping = find_grouping(table, roles, preparation, exclusions.kept_rows, partition)
    if grouping.column:
        roles[grouping.column] = "group"
    predictors = _predictors(table, roles, response.target)
    n_dropped = _drop_incomplete_rows(table, predictors, preparation, exclusions)

    rows = exclusions.kept_rows
    n_usable = len(rows)
    if grouping.splits_cases and preparation.weight:
        counts = read_weights(table, preparation.weight, exclusions.kept)
        response, rows = write_out(response, counts, rows)
    split = _split_rows(rows, response, grouping, times, partition, preparation, exclusions)
    if table.test_rows:
        _check_test_file(response, split)
    if preparation.true_rate:
        response = reweight_to_true_rate(response, split.training_rows, preparation.true_rate)
    train, test = _datasets(table, predictors, response, split, times, where, preparation)
    objective = objective_class(response.target.task)
    train, test = objective.learn(train, test, preparation.role_choices, preparation.seed)

    all_notes = [
        *notes.sample_notes(table),
        *notes.unused_notes(table, roles),
        *exclusions.notes,
        *notes.group_notes(grouping, train, test),
        *notes.imputation_notes(train.schema),
        *notes.weight_notes(grouping, train, preparation),
        *notes.split_notes(table, train, test, split.stratified, preparation),
    ]
    return Prepared(
        schema=train.schema,
        train=train,
        test=test,
        roles=roles,
        grouping=grouping,
        notes=tuple(note.text for note in all_notes),
        warnings=tuple(note.text for note in all_notes if note.is_warning),
        dropped=n_dropped,
        has_own_test_rows=partition is not None,
        separated=n_usable - len(exclusions.kept_rows),
    )


def _filter_rows(table: Table, preparation: Preparation, exclusions: Exclusions) -> Formula | None:
    """Apply the row filter and the limits on the target. Returns the filter for new rows."""
    where = None
    if preparation.where.strip():
        absent_from_new_rows = (
            target_name(table, preparation),
            *preparation.more_targets,
            preparation.partition,
            preparation.weight,
            *preparation.response_columns.values(),
        )
        names = [name for name in absent_from_new_rows if name]
        matches, where = row_filter(table, preparation.where, names)
        condition = " ".join(preparation.where.split())
        exclusions.exclude(~matches, f"outside {condition}", "Filtered out", is_warning=False)
    excluded, reason = rows_excluded_by_target(table, preparation)
    exclusions.exclude(excluded, reason, is_warning=False)
    return where


def _times(table: Table, preparation: Preparation, exclusions: Exclusions) -> Floats | None:
    """Each row's time, if a column has that role. Rows that lack one are excluded."""
    if preparation.time is None:
        return None
    times = read_times(table, preparation.time)
    exclusions.exclude(~np.isfinite(times), f"with no {preparation.time}")
    return times


def _partition(table: Table, preparation: Preparation, exclusions: Exclusions) -> Floats | None:
    """1 for a test row and 0 for a training row, if a column or a second file says which."""
    if table.test_rows and preparation.partition:
        raise UserError(
            f"The test rows can come from {preparation.partition} or from a second file, "
            "not from both. Remove one."
        )
    if table.test_rows:
        return np.repeat([0.0, 1.0], [len(table.frame) - table.test_rows, table.test_rows])
    if preparation.partition is None:
        return None
    partition = read_partition(table, preparation.partition, exclusions.kept)
    exclusions.exclude(np.isnan(partition), f"with no {preparation.partition}")
    return partition


def _predictors(table: Table, roles: dict[str, Role], target: Target) -> list[Column]:
    predictors = [column for column in table.columns if roles[column.name] == "predictor"]
    if not predictors:
        raise UserError(
            f"No column is in use to predict {target.name} from. "
            "Use another column, or choose another target."
        )
    return predictors


def _drop_incomplete_rows(
    table: Table, predictors: list[Column], preparation: Preparation, exclusions: Exclusions
) -> int:
    """Exclude the rows that lack a predictor, if the settings say so. Returns how many."""
    if preparation.missing != "drop":
        return 0
    incomplete = table.frame[[column.name for column in predictors]].isna().any(axis=1).to_numpy()
    return exclusions.exclude(incomplete, "with a missing value", "Dropped", is_warning=False)


def _split_rows(
    rows: Ints,
    response: Response,
    grouping: Grouping,
    times: Floats | None,
    partition: Floats | None,
    preparation: Preparation,
    exclusions: Exclusions,
) -> TrainTestSplit:
    """Split the rows: as the user's partition says, or else by time, or else at random."""
    for target, y in zip(response.targets, response.values, strict=True):
        _check_target_varies(target, y[rows], "rows that remain", exclusions)

    groups = grouping.among(rows)
    if partition is not None:
        split = given_split(rows, groups, partition[rows] == 1, separate_groups=grouping.is_given)
    elif times is not None:
        split = time_split(rows, groups, times[rows], preparation)
    else:
        classes = response.y[rows] if response.target.classes else None
        split = random_split(rows, groups, classes, preparation)

    in_neither_set = np.ones_like(exclusions.kept)
    in_neither_set[split.training_rows] = False
    in_neither_set[split.test_rows] = False
    exclusions.exclude(in_neither_set, "that would put their group on both sides of the split")
    if partition is not None or times is not None or preparation.true_rate:
        y_train = response.y[split.training_rows]
        _check_target_varies(response.target, y_train, "training rows", exclusions)
    return split


def _check_target_varies(
    target: Target, y: Floats, which_rows: str, exclusions: Exclusions
) -> None:
    if len(y) > 0 and y.min() != y.max():
        return
    problem = f"The {which_rows} hold no two values of {target.name}."
    causes = [note.text for note in exclusions.notes]
    advice = "Keep more rows." if causes else "Choose other test rows, or another target."
    raise UserError(" ".join([problem, *causes, advice]))


def _check_test_file(response: Response, split: TrainTestSplit) -> None:
    """Refuse a test file that has no rows left, or whose classes are mostly not the table's."""
    target = response.target
    y_train, y_test = response.y[split.training_rows], response.y[split.test_rows]
    if len(y_test) == 0:
        raise UserError(f"No row of the test file is left with a {target.name}. Check that file.")

    def labels(y: Floats) -> str:
        return listing([f"“{target.classes[int(code)]}”" for code in np.unique(y)])

    if target.classes and np.isin(y_test, y_train).mean() < 0.5:
        raise UserError(
            f"The test file spells {target.name} as {labels(y_test)}, and the table as "
            f"{labels(y_train)}. Spell them alike."
        )


def _datasets(
    table: Table,
    predictors: list[Column],
    response: Response,
    split: TrainTestSplit,
    times: Floats | None,
    where: Formula | None,
    preparation: Preparation,
) -> tuple[Dataset, Dataset]:
    """Encode the training rows and the test rows, under one schema."""
    encoded = encode_predictors(
        table, predictors, split.training_rows, split.test_rows, preparation
    )
    has_several_targets = len(response.targets) > 1
    schema = Schema(
        columns=encoded.columns,
        target=response.target,
        targets=response.targets if has_several_targets else (),
        where=where,
    )

    def of_rows(values: Floats | None, rows: Ints) -> Floats | None:
        return None if values is None else values[rows]

    def dataset(X: Floats, rows: Ints, groups: Ints | None, are_counts: bool | None) -> Dataset:
        return Dataset(
            schema=schema,
            X=X,
            y=response.y[rows],
            row_ids=rows,
            groups=groups,
            weights=of_rows(response.weights, rows),
            response_weights=of_rows(response.response_weights, rows),
            order=of_rows(times, rows),
            ys=np.column_stack([y[rows] for y in response.values]) if has_several_targets else None,
            weights_are_counts=are_counts,
            raw={role: values[rows] for role, values in response.raw.items()},
        )

    kind = preparation.weight_kind if preparation.weight else None
    are_counts = None if kind is None else kind == "counts"
    train = dataset(encoded.train, split.training_rows, split.training_groups, are_counts)
    if train.case_weights is not None:  # The test rows get no guess of their own.
        are_counts = train.frequency_weights is not None
    return train, dataset(encoded.test, split.test_rows, split.test_groups, are_counts)
