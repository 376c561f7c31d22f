"""A table with the rows of a second file beneath its own, to be tested on."""

from dataclasses import replace

import pandas as pd

from ..data.read_options import ReadOptions
from ..data.schema import Column, Schema, Target
from ..data.source import Source
from ..data.table import Table
from ..errors import UserError
from ..runtime.limits import limits
from ..wording import listing
from .reader import read_for_scoring, read_table


def read_tables(source: Source, options: ReadOptions) -> Table:
    """Read a source, and append the rows of its test file, if it has one.

    The test file is read as a file to score is, so its spellings match the first file's.
    """
    table = replace(read_table(source.alone, options), drawn=source.drawn)
    if source.test is None:
        return table
    *others, last = table.columns
    schema = Schema(columns=tuple(others), target=Target(column=last, task="regression"))
    try:
        second = read_for_scoring(source.test, schema, options, force=True)
    except UserError as error:
        raise UserError(f"{source.test.name} cannot be read as test rows. {error}") from None
    test, notes = second.frame, list(second.notes)
    if len(test.columns) < 2:
        raise UserError(
            f"{source.test.name} does not have the columns of {table.name}. Give both one header."
        )
    rows, allowed = len(table.frame) + len(test), limits()
    if rows > allowed.rows or rows * len(table.columns) > allowed.cells:
        raise UserError(
            f"The two files are over the limit of {allowed.rows:,} rows and "
            f"{allowed.cells:,} cells. Load fewer rows."
        )
    if absent := [column.name for column in table.columns if column.name not in test]:
        notes.append(f"It lacks {listing(absent)}, so the test rows have missing values there.")
    joined = [_join(column, table.frame[column.name], test, notes) for column in table.columns]
    return replace(
        table,
        frame=pd.DataFrame({column.name: values for column, values in joined}, copy=False),
        columns=tuple(column for column, _ in joined),
        notes=(*table.notes, *(f"In {source.test.name}: {note}" for note in notes)),
        test_rows=len(test),
    )


def _join(
    column: Column, training: pd.Series, test: pd.DataFrame, notes: list[str]
) -> tuple[Column, pd.Series]:
    added = test.get(column.name, training.iloc[:0].reindex(test.index))
    if column.kind == "category":
        added, known = added.astype("str"), set(column.levels)
        new = [label for label in added.dropna().unique() if label not in known]
        if without_full_stop := {
            label: label[:-1] for label in new if label[-1:] == "." and label[:-1] in known
        }:
            notes.append(f"The labels of {column.name} end in a full stop, which is ignored.")
            added = added.replace(without_full_stop)
        levels = (*column.levels, *(label for label in new if label not in without_full_stop))
        training = training.cat.set_categories(pd.Index(levels, dtype="str"))
        column = column.replace(levels=levels)
    values = pd.concat([training, added.astype(training.dtype)], ignore_index=True)
    return column.replace(has_missing=column.has_missing or bool(added.isna().any())), values
