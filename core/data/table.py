"""A file after reading: typed columns, and what was assumed on the way."""

from dataclasses import dataclass, field

import pandas as pd

from core.data.schema import Column


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    frame: pd.DataFrame
    """Numbers as float64, categories as categoricals of text, dates as datetime64, text as str."""
    columns: tuple[Column, ...]
    unused: dict[str, str] = field(default_factory=dict)
    """Columns that start unused, each with the reason."""
    notes: tuple[str, ...] = ()
