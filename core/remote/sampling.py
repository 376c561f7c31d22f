"""Reading a table from its engine: all of it if it fits, and otherwise a sample.

Each row has a lot, a hash of its place or its group, and is drawn if that is below its stratum's
limit. A rare class is a stratum of its own, with a higher limit. The other rows are stratum 0.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..data.sample import Draw, Drawn, Sample
from ..data.source import Source
from ..errors import UserError
from ..export.dialects import SYNTAX
from ..prepare.target import FEW_VALUES, target_name
from ..reading.header import column_names
from ..reading.reader import read_table
from ..runtime.limits import limits
from ..settings import Settings
from ..wording import listing
from .connect import connected
from .engines import LOTS, Remote

WHOLE_ROWS, WHOLE_CELLS = 2_000_000, 50_000_000
"""A table within both fits."""
SAMPLE_ROWS, SAMPLE_CELLS = 200_000, 20_000_000
FEWEST_ROWS = 100
RARE_SHARE = 0.2
"""Each class gets at least this share of an equal part of the sample, or all the rows it has."""
FEWEST_GROUPS = 100
"""A group too large for so many to fit in the sample is drawn row by row."""
HEAD = 20_000


def count_rows(remote: Remote) -> int:
    if not (rows := remote.fetch(f"SELECT COUNT(*) FROM {remote.table} AS t")[0][0].as_py()):
        raise UserError(f"There are no rows in {remote.name}. Check its query or its files.")
    return rows


def fits(remote: Remote, rows: int) -> bool:
    return rows <= WHOLE_ROWS and rows * len(remote.schema) <= WHOLE_CELLS


def read(remote: Remote, settings: Settings, size: int | None = None) -> Source:
    """With a `size`, a table of more rows than that is sampled, whether or not it fits."""
    if size is not None and size < FEWEST_ROWS:
        raise UserError(f"A sample needs at least {FEWEST_ROWS} rows.")
    rows = count_rows(remote)
    if fits(remote, rows) if size is None else rows <= size:
        return read_whole(remote)
    size = size or min(SAMPLE_ROWS, SAMPLE_CELLS // len(remote.schema))
    preparation, names = settings.preparation, remote.schema.names
    own = dict(zip(column_names(names, len(names), settings.reading.names), names, strict=True))
    keys = [preparation.group] if preparation.group else preparation.group_by
    draw = Draw(size=size, group=[own[key] for key in keys] if own.keys() >= {*keys} else ())

    plain = None if preparation.target else drawn(remote, draw, rows)
    first = target_name(read_table(plain, settings.reading), preparation) if plain else None
    targets = [first or preparation.target, *preparation.more_targets]
    classes = [own[name] for name in targets if name in own]
    if preparation.positive_above is not None and targets[0] in own:
        draw = draw.replace(classes=classes[:1], above=preparation.positive_above)
    elif preparation.task != "regression":
        is_told = bool(preparation.task or preparation.positive_labels)
        draw = draw.replace(classes=[n for n in classes if _holds_classes(remote, n, is_told)])
    return plain if plain and not draw.classes else drawn(remote, draw, rows)


def read_whole(remote: Remote) -> Source:
    order = "" if remote.is_steady else f" ORDER BY {remote.hashed(remote.columns)}"
    return _source(
        remote, remote.fetch_in_order(f"SELECT {remote.cells} FROM {remote.table} AS t{order}")
    )


def drawn(remote: Remote, draw: Draw, rows: int) -> Source:
    """`rows` is how many the table has."""
    floor, tests, of_class = _rare_classes(remote, draw, rows)
    sizes = of_class
    stratum = " ".join(f"WHEN {test} THEN {at}" for at, test in enumerate(tests, 1))
    stratum = f"CASE {stratum} ELSE 0 END" if tests else "0"
    table, lot = f"{remote.placed} AS t", remote.lot(["place"])
    if keys := _columns(remote, draw.group):
        # A group goes by its rarest class. Rows that have no group stand alone.
        unit = remote.hashed(keys)
        name = ", ".join(f"NULLIF(CAST({key} AS {remote.text}), '')" for key in keys)
        groups = (
            f"(SELECT {unit} AS unit, MAX({stratum}) AS rarest FROM {remote.table} AS t "
            f"WHERE COALESCE({name}, NULL) IS NOT NULL "
            f"GROUP BY 1 HAVING COUNT(*) <= {draw.size // FEWEST_GROUPS})"
        )
        table += f" LEFT JOIN {groups} AS g ON {unit} = unit"
        stratum, lot = f"COALESCE(rarest, {stratum})", f"COALESCE(unit & {LOTS - 1}, {lot})"
        if tests:
            found = remote.fetch(f"SELECT {stratum}, COUNT(*) FROM {table} GROUP BY 1")
            sizes = np.bincount(found[0].to_numpy(), found[1].to_numpy(), len(sizes))

    # A rare row brings its whole group, which may cost the other rows up to half of the sample.
    wanted = np.minimum(floor * sizes / np.maximum(of_class, 1), draw.size / 2 / max(1, len(tests)))
    wanted = np.minimum(np.maximum(wanted, sizes * draw.size / rows), sizes)
    wanted[0] = max(draw.size - wanted[1:].sum(), floor, 1)
    ends = np.ceil(LOTS * np.minimum(1, wanted / np.maximum(sizes, 1))).astype(np.int64)
    end = " ".join(f"WHEN {at} THEN {end}" for at, end in enumerate(ends))
    found = remote.fetch_in_order(
        f"SELECT {remote.cells}, {stratum} AS stratum, {remote.hashed(['place'])} AS "
        f"turn FROM {table} WHERE {lot} < CASE {stratum} {end} END"
    )
    if not len(found):
        raise UserError(f"The rows of {remote.name} changed while they were read. Try again.")
    found = found.sort_by("turn")
    present, strata, taken = np.unique(found["stratum"], return_inverse=True, return_counts=True)
    stands_for = (sizes[present] / taken).tolist()
    sample = Sample(draw=draw, rows=len(found), all_rows=rows, stands_for=stands_for)
    return _source(remote, found.select(remote.columns), Drawn(sample, strata.astype(np.uint8)))


def _source(remote: Remote, rows: pa.Table, drawn: Drawn | None = None) -> Source:
    """In one piece, as the digest must not depend on how the engine cut its answer."""
    named = rows.rename_columns(remote.schema.names).combine_chunks()
    return connected(Source.from_frame(named, remote.name, drawn), remote)


def _columns(remote: Remote, names: Sequence[str]) -> list[str]:
    if absent := [name for name in names if name not in remote.schema.names]:
        raise UserError(f"There is no column named {listing(absent)} in {remote.name}.")
    return [remote.columns[remote.schema.names.index(name)] for name in names]


def _holds_classes(remote: Remote, name: str, is_told: bool) -> bool:
    """Judged by the first rows, to spare the engine a count of each of a million amounts."""
    (column,) = _columns(remote, [name])
    kind = remote.schema.types[remote.schema.names.index(name)]
    if pa.types.is_nested(kind) or pa.types.is_temporal(kind):
        return False
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    head = f"(SELECT {column} FROM {remote.table} AS t LIMIT {HEAD})"
    values = remote.fetch(f"SELECT COUNT(DISTINCT {column}) FROM {head} AS h")[0][0].as_py()
    return values <= (FEW_VALUES if is_number and not is_told else limits().classes)


def _rare_classes(remote: Remote, draw: Draw, rows: int) -> tuple[float, list[str], np.ndarray]:
    """The fewest rows to draw of a class, a test for each rare one, and the rows of each stratum.

    The rarest come last.
    """
    syntax, keys = SYNTAX[remote.dialect], _columns(remote, draw.classes)
    if not keys:
        return 0, [], np.array([rows])
    if draw.above is not None:
        number = syntax.to_number.format(f"CAST({keys[0]} AS {remote.text})")
        keys[0] = f"({number} > {syntax.number(draw.above)})"
    spelled = ", ".join(f"CAST({key} AS {remote.text}) AS k{at}" for at, key in enumerate(keys))
    known = " AND ".join(f"{key} IS NOT NULL" for key in keys)
    found = remote.fetch(
        f"SELECT COUNT(*) AS n, {spelled} FROM {remote.table} AS t WHERE {known} "
        f"GROUP BY {', '.join(keys)} LIMIT {limits().classes + 1}"
    )
    classes = sorted((tuple(row.values()) for row in found.to_pylist()), reverse=True)
    floor = RARE_SHARE * draw.size / max(1, len(classes))
    rare = [one for one in classes if one[0] * draw.size / rows < floor]
    rare = rare if len(classes) <= limits().classes else []
    tests = [
        " AND ".join(f"{key} = {syntax.string(v)}" for key, v in zip(keys, values, strict=True))
        for _, *values in rare
    ]
    sizes = [size for size, *_ in rare]
    return floor, tests, np.array([rows - sum(sizes), *sizes])
