"""The author's choices about what is handed over."""

from typing import Literal

from ..declaration import setting
from ..types import Frozen

PictureShows = Literal["rate", "counts", "impurity"]
MOST_REASONS = 20
DIALECTS = {
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "bigquery": "BigQuery",
    "snowflake": "Snowflake",
    "spark": "Spark",
}


class Sharing(Frozen):
    smallest_group: int = setting(
        5,
        "Smallest group shown",
        "Figures about fewer rows than this, or fewer groups where rows have those, could point at "
        "particular people, so reports, the workbook and slides leave them out. For public data "
        "or teaching, set 1 to show them all.",
        ge=1,
    )
    dialect: str = setting(
        "sqlite", "Database", "The database that the SQL is written for.", choices=DIALECTS
    )
    reasons: int = setting(
        0,
        "Reason codes",
        "Add reason_1, reason_2 and so on: the conditions that raise each row's prediction most.",
        ge=0,
        le=MOST_REASONS,
    )
    shows: PictureShows = setting(
        "rate", "Nodes show", "The figures on each node of the SVG, PNG and PDF. DOT has them all."
    )
    slide: bool = setting(
        False,
        "Fit a slide",
        "Keep the picture 16:9 and its type large, by folding the smallest branches.",
    )
    unchangeable: tuple[str, ...] = ()
    """The columns that the smallest change to a case must leave alone."""
