"""From what a command line or a program names to a table. Nothing else ever opens one."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from ..data.source import Source
from ..errors import UserError
from ..reading.frames import is_frame

if TYPE_CHECKING:
    from .engines import Remote

DATABASE_VARIABLE = "TREELENS_DATABASE"
"""Holds the address where it should be in neither the shell's history nor the list of processes."""

_QUERY_STARTS = ("SELECT", "WITH", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT", "(")
_remote_by_digest: "WeakValueDictionary[str, Remote]" = WeakValueDictionary()


def attach_remote(source: Source, remote: "Remote") -> Source:
    """The source with its remote table. While it lives, a kept copy finds that table too."""
    _remote_by_digest[source.digest] = remote
    return replace(source, remote=remote)


def remote_of(source: Source) -> "Remote | None":
    """The table that a sample was drawn from, if this process was given it."""
    if not source.drawn:
        return None
    return source.remote or _remote_by_digest.get(source.alone.digest)


def open_table(
    table: Any = None, database: str | None = None, query: str | None = None
) -> "Source | Remote":
    """Open a path or a frame, or else a query on a database. A `Remote` is not yet read."""
    if database is not None or query is not None:
        if table is not None:
            raise UserError("A database and its query take the place of a file. Give one of them.")
        return _database_query(database or os.environ.get(DATABASE_VARIABLE), query)
    if table is None:
        raise UserError("Name a file, a folder of Parquet files, or a database with its query.")
    if isinstance(table, str | os.PathLike):
        if re.match(r"(?:postgres|duckdb)[\w+]*+:/", str(table)):
            raise UserError("That is no file. Give the address as the database, with a query.")
        if not Path(table).is_dir():
            return Source.from_path(Path(table))
        from .folder import Folder

        return Folder(Path(table))
    from .engines import Relation, Spark

    package = type(table).__module__.lstrip("_")
    if package.startswith("duckdb") and hasattr(table, "sql_query"):
        return Relation(table)
    if package.startswith("pyspark.sql") and hasattr(table, "sparkSession"):
        return Spark(table)
    if not is_frame(table):
        raise UserError(
            f"Give a frame with named columns, or a path, and not a {type(table).__name__}."
        )
    return Source.from_frame(table)


def _database_query(url: str | None, query: str | None) -> "Remote":
    from .engines import DuckDB
    from .postgres import Postgres

    if not url:
        raise UserError(f"A query needs a database. Give its address, or set {DATABASE_VARIABLE}.")
    if not query or not query.strip():
        raise UserError("A database needs a query, such as SELECT * FROM customers.")
    scheme, _, rest = str(url).partition(":")
    engine = scheme.partition("+")[0].lower()
    if engine in ("postgresql", "postgres") and rest.startswith("//"):
        return Postgres(f"postgresql:{rest}", _single_select(query, "postgres"))
    if engine != "duckdb":
        raise UserError(
            "A database's address starts with postgresql:// or duckdb:///, as in "
            "postgresql://user@host/sales or duckdb:///sales.duckdb."
        )
    if (path := re.sub("^(?://)?/?", "", rest)) in ("", ":memory:"):
        return DuckDB("query", _single_select(query, "duckdb"))
    # SQLAlchemy wants a fourth slash before a whole path. Most people leave it out.
    if not (file := next(filter(os.path.isfile, (path, f"/{path}")), None)):
        shown = "at that address" if set(path) & set("?@") else path  # It may hold a password.
        raise UserError(f"There is no DuckDB file {shown}. Check the path.")
    return DuckDB(
        f"{Path(file).stem} query", _single_select(query, "duckdb"), Path(file).absolute()
    )


def _single_select(query: str, dialect: str) -> str:
    """Without the semicolon at its end, so that it can stand in brackets."""
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    try:
        tokens = tokenize(query, dialect)
    except TokenError:
        raise UserError("The query has a quote or a comment that is never closed.") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        query = query[: tokens.pop().start]
    is_several = any(token.token_type == TokenType.SEMICOLON for token in tokens)
    if is_several or not tokens or tokens[0].text.upper() not in _QUERY_STARTS:
        raise UserError("The query must be one SELECT, such as SELECT * FROM customers.")
    return query
