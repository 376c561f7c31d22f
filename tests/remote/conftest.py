import os
import secrets
from itertools import count

import duckdb
import pytest

from tests.engines import spark  # noqa: F401

TYPES = {"f": "double precision", "i": "bigint", "b": "boolean", "M": "date"}


@pytest.fixture
def postgres():
    """A connection and its address, with a schema of their own."""
    if not (url := os.environ.get("TREELENS_TEST_POSTGRES")):
        pytest.skip("no PostgreSQL; TREELENS_TEST_POSTGRES gives the URL of one")
    import psycopg

    schema = f"test_{secrets.token_hex(4)}"
    url += f"{'&' if '?' in url else '?'}options=-csearch_path%3D{schema}%20-cDateStyle%3DGerman"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        yield connection, url
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture(params=["folder", "duckdb", "postgres"])
def stored(request, tmp_path):
    """Puts a frame in an engine, and gives the arguments that name it there."""
    names = (f"orders_{n}" for n in count())
    connection, url = request.getfixturevalue("postgres") if request.param == "postgres" else (0, 0)

    def store(frame):
        name = next(names)
        if request.param == "folder":
            (folder := tmp_path / f"it's [{name}]").mkdir()
            frame[:700].to_parquet(folder / "a.parquet", index=False)
            frame[700:].to_parquet(folder / "b.parquet", index=False)
            (folder / "_SUCCESS").touch()
            return {"table": folder}
        query = f"SELECT * FROM {name} WHERE '%' <> ';' -- all of them\n;"
        if request.param == "duckdb":
            with duckdb.connect(tmp_path / "shop.duckdb") as file:
                file.from_df(frame).create(name)
            return {"database": f"duckdb:///{tmp_path}/shop.duckdb", "query": query}
        columns = ", ".join(f'"{n}" {TYPES.get(of.kind, "text")}' for n, of in frame.dtypes.items())
        connection.execute(f"CREATE TABLE {name} ({columns})")
        with connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv)") as copy:
            copy.write(frame.to_csv(header=False, index=False))
        return {"database": url, "query": query}

    return store
