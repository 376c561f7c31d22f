import io
import json
import traceback
from datetime import UTC, datetime
from urllib.parse import urlsplit

import duckdb
import pandas as pd
import pytest
from click.testing import CliRunner

from core.cli import main, serve
from core.data.source import Source
from core.errors import UserError
from core.library.model import fit, load
from core.remote import sampling
from core.remote.connect import open_table
from core.runtime.threads import observer
from core.study import full_table, visit
from core.study.autosave import KeptWork, WorkStore, new_id
from core.study.project import loads
from core.study.saving import with_table
from tests.remote.test_engines import ROWS, orders

NUMBERS = "generate_series(1::bigint, 1000000)"
FIT = ("--target", "fraud", "--ignore", "cost,shopper,exposure", "--folds", "3", "--no-group")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The options that name a query, a project made from a sample of it, and what `fit` said."""
    folder = tmp_path_factory.mktemp("shop")
    with duckdb.connect(folder / "shop.duckdb") as file:
        file.from_df(orders()).create("orders")
    table = ("--database", f"duckdb:///{folder}/shop.duckdb", "--query", "FROM orders /* hush */")
    done = run("fit", *table, *FIT, "--sample", 1_500, "--out", folder / "tree.json", "--json")
    return table, folder / "tree.json", json.loads(done.stdout)


def test_fit_says_which_figures_are_which(shop):
    table, project, said = shop
    assert said["train"]["rows"] + said["test"]["rows"] == said["sample_rows"] < ROWS
    assert sum(one["all_rows"] for one in said["segments"]) == said["all"]["rows"] == ROWS
    rows = {tuple(node["path"]): node["rows"] for node in said["all"]["nodes"]}
    assert all(rows[path] == rows[*path, 0] + rows[*path, 1] for path in rows if (*path, 0) in rows)
    words = run("fit", *table, *FIT, "--sample", 1_500).stdout
    assert words.startswith(
        f"These rows are a sample: {said['sample_rows']:,} of the table's 8,000"
    )
    assert f"all rows: {said['segments'][0]['all_rows']:,}, rate" in words
    assert "hush" not in project.read_text()
    assert "shop.duckdb" not in project.read_text()


def test_a_project_keeps_its_count_and_draws_its_sample_again(shop):
    (_, database, _, query), project, said = shop
    for model in (load(project), load(project, database=database, query=query)):
        assert model.segments()["all_rows"].tolist() == [s["all_rows"] for s in said["segments"]]
    assert len(model.study.table().frame) == said["sample_rows"]


def test_a_saved_count_is_not_shown_for_another_tree(shop, monkeypatch):
    (_, database, _, query), project, _ = shop
    sample = load(project, database=database, query=query).study.source
    monkeypatch.setattr("core.remote.connect._remote_by_digest", {})
    study = with_table(loads(project.read_text()), Source.from_bytes("copy", sample.content))
    assert sum(full_table.all_rows(study).counted.rows) == ROWS
    assert full_table.all_rows(study.set({"leaves": 2})) is None


def test_inspect_compare_and_check_take_a_query(shop):
    table, project, _ = shop
    assert json.loads(run("inspect", *table, "--json").stdout)["rows"] == ROWS
    assert "a sample" in run("compare", *table, *FIT, "--sample", 150).output
    assert "the rows that the tree was made from" in run("check", project, *table).stdout
    half = json.loads(run("check", project, *table[:3], "FROM orders LIMIT 4000", "--json").stdout)
    assert (half["rows"], half["holds"]) == (4_000, True)
    assert "made from" not in half["verdict"]


def test_a_column_that_is_coded_another_way_stops_a_check(shop):
    table, project, _ = shop
    recoded = (*table[:3], "SELECT * REPLACE ('about ' || shopper || '!' AS Amount) FROM orders")
    assert (
        "Amount has a value that cannot be read in 8,000" in run("check", project, *recoded).stderr
    )
    assert run("check", project, *recoded, "--force").exit_code == 0
    absent = run("check", project, *table[:3], "SELECT * EXCLUDE (Amount) FROM orders")
    assert "no column named Amount" in absent.stderr


def test_predict_gives_rows_if_they_fit_and_otherwise_segments(shop, monkeypatch):
    table, project, _ = shop
    rows = pd.read_csv(io.StringIO(run("predict", project, *table).stdout))
    monkeypatch.setattr(sampling, "WHOLE_ROWS", ROWS - 1)
    done = run("predict", project, *table)
    segments = pd.read_csv(io.StringIO(done.stdout)).set_index("segment")
    assert segments["rows"].to_dict() == rows["segment"].value_counts().to_dict()
    assert (
        segments["prediction"].to_dict() == rows.groupby("segment")["prediction"].first().to_dict()
    )
    assert "each line is a segment" in done.stderr
    with pytest.raises(UserError, match="too large to bring here"):
        load(project).predict(duckdb.connect().from_df(orders()))


def test_serve_opens_on_a_query_but_not_in_public(shop, monkeypatch):
    table, project, said = shop
    monkeypatch.setattr(serve.runpy, "run_module", lambda *_, **__: None)
    monkeypatch.setattr(serve.sys, "argv", [])
    monkeypatch.setattr(serve.os, "environ", {**serve.os.environ, "TREELENS_DATABASE": table[1]})
    monkeypatch.setattr(visit, "_start_study", None)
    assert run("serve", *table[2:], "--project", project).exit_code == 0
    assert visit._start_study.data.sample.rows == said["sample_rows"]
    assert full_table.is_connected(visit._start_study)
    assert "every visitor" in run("serve", *table, "--public").stderr


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("DROP TABLE orders", "one SELECT"),
        ("FROM orders; DROP TABLE orders", "one SELECT"),
        ("SELECT 'a", "never closed"),
        ("FROM ordres", "does not exist"),
        ("FROM orders WHERE false", "no rows"),
        (" ", "needs a query"),
    ],
)
def test_a_bad_query_gets_one_line(shop, query, message):
    done = run("fit", *shop[0][:3], query)
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


def test_a_folder_that_cannot_be_read_says_why(tmp_path):
    assert "no Parquet files" in run("fit", tmp_path).stderr
    (tmp_path / "a.parquet").write_text("not one")
    assert "a.parquet is damaged" in run("fit", tmp_path).stderr
    (tmp_path / "_delta_log").mkdir()
    assert "deleted rows" in run("fit", tmp_path).stderr


def test_no_output_replaces_the_database(shop):
    table, project, _ = shop
    file = project.with_name("shop.duckdb")
    before = file.read_bytes()
    assert run("fit", *table, "--out", file).exit_code == 2
    assert run("predict", project, *table, "--out", file).exit_code == 2
    with pytest.raises(UserError):
        load(project, database=table[1], query=table[3]).save(file)
    assert file.read_bytes() == before


def test_an_address_in_the_wrong_place_is_not_repeated():
    url = "postgresql://me:sesame@127.0.0.1/shop"
    for arguments in (["check", url, "rows.csv"], ["fit", "rows.csv", url]):
        assert "me:…@127" in run(*arguments).stderr


def refusal(**arguments):
    with pytest.raises(UserError) as caught:
        fit(**arguments)
    return "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:open@sesame@127.0.0.1/shop",
        "postgresql://me:open/sesame@127.0.0.1/shop",
        "postgresql://me:%sesame@127.0.0.1/shop",
        "mysql://me:sesame@127.0.0.1/shop",
        "duckdb://me:sesame@127.0.0.1/shop",
        "duckdb:///md:shop?token=sesame",
        "host=127.0.0.1 password=sesame",
    ],
)
def test_an_address_that_is_refused_is_not_repeated(url):
    assert "sesame" not in refusal(database=url, query="SELECT 1")
    if url.startswith("postgresql"):
        assert "sesame" not in refusal(table=url)


def test_postgres_is_only_read_and_its_password_is_nowhere(postgres, tmp_path):
    connection, url = postgres
    connection.execute(
        "CREATE TABLE t AS SELECT i % 9 AS x, i % 9 > 3 AS y FROM generate_series(1, 900) i"
    )
    connection.execute("CREATE SEQUENCE s")
    assert "read-only" in refusal(database=url, query="SELECT *, nextval('s') FROM t")
    if not (password := urlsplit(url).password):
        pytest.skip("the server's address has no password")
    wrong = url.replace(password, "sesame")
    said = refusal(database=wrong, query="TABLE t")
    assert "authentication failed" in said
    assert "sesame" not in said
    model = fit(database=url, query="TABLE t", target="y", sample=300)
    model.save(tmp_path / "tree.json")
    kept = (tmp_path / "tree.json").read_text(), model.export("html"), model.study.source.content
    assert password not in repr((kept, model.study))


@pytest.mark.parametrize("stored", ["duckdb", "postgres"], indirect=True)
def test_a_query_stops_when_its_answer_is_no_longer_wanted(stored):
    remote = open_table(**stored(orders(rows=800)))

    def cancelled(_):
        raise TimeoutError

    token = observer.set(cancelled)
    with pytest.raises(TimeoutError):
        remote.fetch(f"SELECT SUM(a.n * b.n) FROM {NUMBERS} AS a(n), {NUMBERS} AS b(n)")
    observer.reset(token)


def test_kept_work_holds_the_sample_and_finds_its_open_table(shop, tmp_path, monkeypatch):
    (_, database, _, query), project, _ = shop
    monkeypatch.setenv("TREELENS_WORK", str(tmp_path))
    study, store = load(project, database=database, query=query).study, WorkStore("a browser")
    files, saved = store.copy_inputs(study)
    held = {"data": study.data, "settings": study.settings, "files": files, "project": saved}
    resumed = store.study(store.save(KeptWork(id=new_id(), changed=datetime.now(UTC), **held)))
    assert sum(full_table.all_rows(resumed.set({"leaves": 2})).counted.rows) == ROWS
    kept = b"".join(file.read_bytes() for file in store.folder.iterdir())
    assert (b"hush" in kept, b"shop.duckdb" in kept) == (False, False)
