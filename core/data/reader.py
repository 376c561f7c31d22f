"""Reading a source into a typed table."""

import pandas as pd

from core.data.options import ReadOptions
from core.data.schema import Column, Schema
from core.data.source import Source
from core.data.table import ScoringTable, Table


def read_table(source: Source, options: ReadOptions | None = None) -> Table:
    if callable(source.content):
        frame = source.content()
    else:
        with source.open() as file:
            frame = pd.read_csv(file, na_values=["?", " "], true_values=[], false_values=[])
    columns = []
    for name in frame.columns:
        gaps = bool(frame[name].isna().any())
        if frame[name].dtype.kind in "if":
            frame[name] = frame[name].astype(float)
            columns.append(Column(name=name, kind="number", has_gaps=gaps))
        else:
            frame[name] = frame[name].astype("str").astype("category")
            levels = tuple(frame[name].cat.categories)
            columns.append(Column(name=name, kind="category", levels=levels, has_gaps=gaps))
    return Table(source.name, frame, tuple(columns))


def read_for_scoring(
    source: Source, schema: Schema, options: ReadOptions | None = None
) -> ScoringTable:
    frame = read_table(source, options).frame
    wanted = [name for name in (*schema.names, schema.target.name) if name in frame]
    return ScoringTable(frame[wanted], frame.astype("str").fillna(""))
