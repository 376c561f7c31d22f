"""Reading a table from its engine: all of it if it fits, and otherwise a sample.

Each row has a random key, a hash of its position or its group, and is drawn if that is below its
stratum's limit. A rare class is a stratum of its own, with a higher limit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..data.sample import Draw, Drawn, Sample
from ..data.source import Source
from ..data.table import name_as_spelled
from ..errors import UserError
from ..export.dialects import SYNTAX
from ..objective import objective_class
from ..prepare.preparation import Preparation
from ..prepare.target import FEW_VALUES, target_name
from ..reading.header import column_names
from ..reading.reader import read_table
from ..runtime.limits import limits
from ..settings import Settings
from ..wording import listing
from .connect import attach_remote
from .engines import RANDOM_KEY_RANGE, Remote

WHOLE_ROWS, WHOLE_CELLS = 2_000_000, 50_000_000
"""A table within both limits is read whole."""
SAMPLE_ROWS, SAMPLE_CELLS = 200_000, 20_000_000
MIN_SAMPLE_ROWS = 100
RARE_SHARE = 0.2
"""Each class gets at least this share of an equal part of the sample, or all the rows it has."""
MIN_SAMPLE_GROUPS = 100
"""A group too large for so many to fit in the sample is drawn row by row."""
HEAD_ROWS = 20_000


def count_rows(remote: Remote) -> int:
    """The table's number of rows. An empty table is refused."""
    if not (rows := remote.fetch(f"SELECT COUNT(*) FROM {remote.table} AS t")[0][0].as_py()):
        raise UserError(f"There are no rows in {remote.name}. Check its query or its files.")
    return rows


def fits(remote: Remote, rows: int) -> bool:
    """Whether a table of so many rows is small enough to be read whole."""
    return rows <= WHOLE_ROWS and rows * len(remote.schema) <= WHOLE_CELLS


def read(remote: Remote, settings: Settings, size: int | None = None) -> Source:
    """All the rows if they fit, or else a sample. A `size` samples any table of more rows."""
    if size is not None and size < MIN_SAMPLE_ROWS:
        raise UserError(f"A sample needs at least {MIN_SAMPLE_ROWS} rows.")
    rows = count_rows(remote)
    if fits(remote, rows) if size is None else rows <= size:
        return read_whole(remote)
    size = size or min(SAMPLE_ROWS, SAMPLE_CELLS // len(remote.schema))
    preparation, names = settings.preparation, remote.schema.names
    shown_names = column_names(names, len(names), settings.reading.names)
    remote_name = dict(zip(shown_names, names, strict=True))
    group = [preparation.group] if preparation.group else preparation.group_by
    if not all(name in remote_name for name in group):
        group = ()
    draw = Draw(size=size, group=[remote_name[name] for name in group])

    target, unstratified = preparation.target, None
    if not target:  # It is guessed from a first sample.
        unstratified = draw_sample(remote, draw, rows)
        target = target_name(read_table(unstratified, settings.reading), preparation)
    target, *others = (
        name_as_spelled(name, shown_names) for name in (target, *preparation.more_targets)
    )
    targets = [remote_name[name] for name in (target, *others) if name in remote_name]
    if preparation.positive_above is not None and target in remote_name:
        draw = draw.replace(classes=targets[:1], above=preparation.positive_above)
    elif _may_predict_classes(preparation):
        is_classification = bool(preparation.task or preparation.positive_labels)
        classes = [name for name in targets if _holds_classes(remote, name, is_classification)]
        draw = draw.replace(classes=classes)
    if unstratified and not draw.classes:
        return unstratified
    return draw_sample(remote, draw, rows)


def _may_predict_classes(preparation: Preparation) -> bool:
    """Whether the task is one for classes, or is yet to be guessed from the target alone."""
    if preparation.task is None:
        return not preparation.response_columns
    return objective_class(preparation.task).predicts_classes


def read_whole(remote: Remote) -> Source:
    """All the rows, in the same order each time: the query's own, with ties broken by a hash."""
    if remote.has_stable_order:
        return read_as_ordered(remote)
    cells = [f"t.{column}" for column in remote.columns]
    keys = [f"{cells[position]} {direction}" for position, direction in remote.sort_keys]
    order = ", ".join([*keys, remote.hashed(cells)])
    sql = f"SELECT {remote.select_list} FROM {remote.table} AS t ORDER BY {order}"
    return _source(remote, remote.fetch(sql))


def read_as_ordered(remote: Remote) -> Source:
    """All the rows, in the order in which the user's query gives them."""
    sql = f"SELECT {remote.select_list} FROM {remote.table} AS t"
    return _source(remote, remote.fetch_in_order(sql))


class _Strata(NamedTuple):
    """Stratum 0 holds the common classes. Each rare class follows, with the rarest last."""

    class_rows: np.ndarray
    """The table's rows of each stratum's classes."""
    conditions: Sequence[str] = ()
    """An SQL condition for each rare class."""
    min_rows: float = 0
    """The fewest rows to draw of a class."""


def draw_sample(remote: Remote, draw: Draw, rows: int) -> Source:
    """A stratified sample of a table that has `rows` rows. The same `draw` gives the same rows."""
    strata = _strata(remote, draw, rows)
    sizes = strata.class_rows
    table, key, stratum = f"{remote.table_with_row_id} AS t", remote.random_key(["row_id"]), "0"
    if strata.conditions:
        cases = (f"WHEN {condition} THEN {at}" for at, condition in enumerate(strata.conditions, 1))
        stratum = f"CASE {' '.join(cases)} ELSE 0 END"
    if draw.group:
        # A group is in the stratum of its rarest class. A row with no group is drawn on its own.
        table += _join_groups(remote, draw, stratum)
        stratum = f"COALESCE(rarest, {stratum})"
        key = f"COALESCE(unit & {RANDOM_KEY_RANGE - 1}, {key})"
        if strata.conditions:
            counts = remote.fetch(f"SELECT {stratum}, COUNT(*) FROM {table} GROUP BY 1")
            sizes = np.bincount(counts[0].to_numpy(), counts[1].to_numpy(), len(sizes))

    fractions = _sampling_fractions(strata, sizes, draw.size, rows)
    key_limits = np.ceil(RANDOM_KEY_RANGE * fractions).astype(np.int64)
    key_limit = " ".join(f"WHEN {at} THEN {limit}" for at, limit in enumerate(key_limits))
    found = remote.fetch_in_order(
        f"SELECT {remote.select_list}, {stratum} AS stratum, {remote.hashed(['row_id'])} AS "
        f"sort_key FROM {table} WHERE {key} < CASE {stratum} {key_limit} END"
    )
    if not len(found):
        raise UserError(f"The rows of {remote.name} changed while they were read. Try again.")
    found = found.sort_by("sort_key")
    present, codes, n_drawn = np.unique(found["stratum"], return_inverse=True, return_counts=True)
    weights = (sizes[present] / n_drawn).tolist()
    sample = Sample(draw=draw, rows=len(found), all_rows=rows, stands_for=weights)
    return _source(remote, found.select(remote.columns), Drawn(sample, codes.astype(np.uint8)))


def _join_groups(remote: Remote, draw: Draw, stratum: str) -> str:
    """A join that gives each row its group's hash, `unit`, and its group's `rarest` stratum."""
    columns = _columns(remote, draw.group)
    unit = remote.hashed(columns)
    labels = ", ".join(f"NULLIF(CAST({column} AS {remote.text}), '')" for column in columns)
    groups = (
        f"(SELECT {unit} AS unit, MAX({stratum}) AS rarest FROM {remote.table} AS t "
        f"WHERE COALESCE({labels}, NULL) IS NOT NULL "
        f"GROUP BY 1 HAVING COUNT(*) <= {draw.size // MIN_SAMPLE_GROUPS})"
    )
    return f" LEFT JOIN {groups} AS g ON {unit} = unit"


def _sampling_fractions(
    strata: _Strata, sizes: np.ndarray, sample_size: int, rows: int
) -> np.ndarray:
    """The share to draw of each stratum. `sizes` are their rows, with groups counted whole."""
    for_min_rows = strata.min_rows * sizes / np.maximum(strata.class_rows, 1)
    # A rare row brings its whole group, so the rare strata are held to half of the sample.
    max_rows = sample_size / 2 / max(1, len(strata.conditions))
    proportional = sizes * sample_size / rows
    wanted = np.minimum(np.maximum(np.minimum(for_min_rows, max_rows), proportional), sizes)
    wanted[0] = max(sample_size - wanted[1:].sum(), strata.min_rows, 1)
    return np.minimum(1, wanted / np.maximum(sizes, 1))


def _source(remote: Remote, rows: pa.Table, drawn: Drawn | None = None) -> Source:
    """The chunks are combined, as the digest must not depend on the engine's batch size."""
    columns = [remote.restored(position, cells) for position, cells in enumerate(rows.columns)]
    named = pa.Table.from_arrays(columns, remote.schema.names).combine_chunks()
    return attach_remote(Source.from_frame(named, remote.name, drawn), remote)


def _columns(remote: Remote, names: Sequence[str]) -> list[str]:
    if absent := [name for name in names if name not in remote.schema.names]:
        raise UserError(f"There is no column named {listing(absent)} in {remote.name}.")
    return [remote.columns[remote.schema.names.index(name)] for name in names]


def _holds_classes(remote: Remote, name: str, is_classification: bool) -> bool:
    """Judged by the first rows, as counting a numeric column's distinct values can be slow."""
    (column,) = _columns(remote, [name])
    kind = remote.schema.types[remote.schema.names.index(name)]
    if pa.types.is_nested(kind) or pa.types.is_temporal(kind):
        return False
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    head = f"(SELECT {column} FROM {remote.table} AS t LIMIT {HEAD_ROWS})"
    values = remote.fetch(f"SELECT COUNT(DISTINCT {column}) FROM {head} AS h")[0][0].as_py()
    return values <= (FEW_VALUES if is_number and not is_classification else limits().classes)


def _strata(remote: Remote, draw: Draw, rows: int) -> _Strata:
    """A class is rare if a simple random sample would hold too few of its rows."""
    syntax, keys = SYNTAX[remote.dialect], _columns(remote, draw.classes)
    if not keys:
        return _Strata(np.array([rows]))
    if draw.above is not None:
        number = syntax.to_number.format(f"CAST({keys[0]} AS {remote.text})")
        keys[0] = f"({number} > {syntax.number(draw.above)})"
    labels = ", ".join(f"CAST({key} AS {remote.text}) AS k{at}" for at, key in enumerate(keys))
    not_missing = " AND ".join(f"{key} IS NOT NULL" for key in keys)
    counts = remote.fetch(
        f"SELECT COUNT(*) AS n, {labels} FROM {remote.table} AS t WHERE {not_missing} "
        f"GROUP BY {', '.join(keys)} LIMIT {limits().classes + 1}"
    )
    classes = sorted((tuple(row.values()) for row in counts.to_pylist()), reverse=True)
    min_rows = RARE_SHARE * draw.size / max(1, len(classes))
    if len(classes) > limits().classes:
        return _Strata(np.array([rows]), (), min_rows)
    sizes, conditions = [], []
    for size, *values in classes:
        if size * draw.size / rows < min_rows:
            pairs = zip(keys, values, strict=True)
            conditions.append(" AND ".join(f"{key} = {syntax.string(v)}" for key, v in pairs))
            sizes.append(size)
    return _Strata(np.array([rows - sum(sizes), *sizes]), conditions, min_rows)
