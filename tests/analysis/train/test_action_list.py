import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import CensoredData, binomtest, ecdf

from core.analysis.action_list import ListOptions
from core.cli.predict import predict
from core.data.read_options import ReadOptions
from core.errors import UserError
from core.library.model import Model, fit, source_of
from core.present.action_list import assumptions, source_in_words
from core.study import action_list
from core.study.document import OpenProject
from core.study.project import loads
from core.study.segments import Money, with_money


def customers(rows, seed):
    """Simulated: 60%, 30% and 2% leave, by their plan."""
    random = np.random.default_rng(seed)
    plan = random.choice(["a", "b", "c"], rows)
    left = random.random(rows) < pd.Series(plan).map({"a": 0.6, "b": 0.3, "c": 0.02})
    fee = random.integers(20, 100, rows).astype(float)
    return pd.DataFrame({"plan": plan, "fee": fee, "left": np.where(left, "yes", "no")})


TABLE, CURRENT = customers(1_500, 0), customers(300, 1).drop(columns="left")


@pytest.fixture(scope="module")
def study():
    return fit(TABLE, "left", leaves=3).study


def made(study, table, money=None, **options):
    study = study.set(with_money(study, money)) if money else study
    given = (study, source_of(table), ReadOptions())
    wanted = ListOptions(**options)
    return action_list.listed(*given, options=wanted), action_list.frame(*given, options=wanted)


def rates(study, side):
    rows = TABLE.iloc[study.rows(side).row_ids]
    return (rows.left == "yes").groupby(rows.plan)


def test_the_table_gives_its_rows_without_the_outcome_and_says_so(study):
    found, frame = made(study, TABLE, Money(200, 10, success=0.25))
    assert len(frame) == ((TABLE.plan != "c") & (TABLE.left == "no")).sum()
    assert f"{(TABLE.left == 'yes').sum()} that already have the outcome" in source_in_words(found)
    expected = 50 * frame.plan.astype(str).map(rates(study, "training").mean()) - 10
    assert frame.expected_value.to_numpy() == pytest.approx(expected.to_numpy())
    assert frame.expected_value.is_monotonic_decreasing
    assert found.segments.model.cutoff == pytest.approx(10 / 50)
    assert "25% of contacts succeed" in assumptions(found)[0]


def test_the_profit_is_for_the_whole_list_at_the_test_rows_rate(study):
    found, frame = made(study, CURRENT, Money(200, 10, success=0.25), top=50, holdout=0.2)
    assert (set(frame.plan), len(frame), frame.holdout.sum()) == ({"a"}, 50, 10)
    tested = rates(study, "test")
    hits, rows = int(tested.sum()["a"]), int(tested.size()["a"])
    ends = binomtest(hits, rows).proportion_ci(method="wilson")
    expected = [40 * (50 * rate - 10) for rate in (hits / rows, *ends)]
    assert found.total == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("holdout", [0, 0.1, 0.5])
def test_a_budget_pays_only_for_contacts_and_the_seed_fixes_the_holdout(study, holdout):
    money = Money(2, 0.1)
    first, again, other = (
        made(study, CURRENT, money, budget=3, holdout=holdout, seed=seed)[1] for seed in (1, 1, 2)
    )
    assert (~first.holdout).sum() == 30
    assert first.equals(again)
    assert not first.index.equals(other.index)


def test_a_value_column_ranks_rows_within_a_segment(study):
    _, frame = made(study, CURRENT, Money(3, 30, "fee", 0.5))
    worth = 1.5 * CURRENT.fee * CURRENT.plan.map(rates(study, "training").mean()) - 30
    assert frame.expected_value.tolist() == pytest.approx(sorted(worth[worth >= 0], reverse=True))


def test_counts_are_worth_their_rate_times_their_own_exposure():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.integers(2, size=600), "years": random.uniform(1, 3, 600)})
    table["claims"] = random.poisson((0.2 + table.x) * table.years)
    study = fit(table, "claims", exposure="years", leaves=2, test_size=0).study
    _, frame = made(study, table, Money(10, 5))
    risky = table[table.x == 1]
    expected = risky.years * (10 * risky.claims.sum() / risky.years.sum() - 5)
    assert frame.expected_value.tolist() == pytest.approx(sorted(expected, reverse=True))


def test_a_time_to_an_event_lists_those_still_without_it_by_their_risk():
    random = np.random.default_rng(0)
    x = random.integers(2, size=2_000)
    time, watched = random.exponential(np.where(x, 10, 100)), random.uniform(0, 30, 2_000)
    table = pd.DataFrame(
        {"x": x, "months": np.minimum(time, watched), "left": 1 * (time < watched)}
    )
    study = fit(table, "months", event="left", horizon=10, leaves=2).study
    _, frame = made(study, table, Money(100, 20))
    assert sorted(frame.index) == table.index[(table.x == 1) & (table.left == 0)].tolist()
    assert frame.expected_value.mean() == pytest.approx(100 * (1 - np.exp(-1)) - 20, abs=5)


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_a_current_rows_risk_runs_from_its_own_time():
    random = np.random.default_rng(0)
    due, watched = np.ceil(40 * random.weibull(0.5, 2_000)), random.integers(1, 61, 2_000)
    months, left = np.minimum(due, watched), due <= watched
    table = pd.DataFrame({"x": random.random(2_000), "months": months, "left": 1 * left})
    study = fit(table, "months", event="left", horizon=12, leaves=1, test_size=0, folds=2).study

    def risk_and_interval(start):
        still = months > start
        curve = ecdf(CensoredData.right_censored(months[still], ~left[still])).sf
        ends = curve.confidence_interval(method="log-log")
        return [1 - one.evaluate(start + 12) for one in (curve, ends.high, ends.low)]

    found, _ = made(study, pd.DataFrame({"x": 0.5, "months": [20] * 3}))
    assert found.total == pytest.approx(3 * np.array(risk_and_interval(20)))

    found, frame = made(study, pd.DataFrame({"x": 0.5, "months": [20, None, 0, 500]}))
    latest = np.sort(months)[-10] - 12
    expected = [risk_and_interval(start)[0] for start in (20, 0, 0, latest)]
    assert frame.expected_value.sort_index().tolist() == pytest.approx(expected)
    assert "For 1 row the curve does not reach" in assumptions(found)[0]
    assert "months is missing in 1 row" in assumptions(found)[0]


def test_an_experiment_lists_those_whom_treating_moves():
    random = np.random.default_rng(0)
    x, treated = random.integers(2, size=(2, 3_000))
    bought = random.random(3_000) < np.where(x, 0.1 + 0.4 * treated, 0.7)
    table = pd.DataFrame({"x": x, "arm": np.where(treated, "mail", "none"), "bought": 1 * bought})
    study = fit(table, "bought", treatment="arm", control="none", leaves=2).study
    found, frame = made(study, table[["x"]], Money(10, 1))
    assert sorted(frame.index) == table.index[table.x == 1].tolist()
    assert found.total.low < len(frame) * (10 * 0.4 - 1) < found.total.high


def test_the_command_writes_the_list_and_takes_amounts(study, tmp_path):
    Model(study).save(project := tmp_path / "tree.json")
    CURRENT.to_csv(rows := tmp_path / "current.csv", index=False)
    flags = "--top 50 --holdout 0.2 --value 200 --cost 10 --success 0.25"
    result = CliRunner().invoke(predict, [str(project), str(rows), *flags.split()])
    written = pd.read_csv(io.StringIO(result.stdout))
    _, frame = made(study, CURRENT, Money(200, 10, success=0.25), top=50, holdout=0.2)
    assert written.fee.tolist() == CURRENT.fee[frame.index].tolist()
    assert written.holdout.tolist() == frame.holdout.tolist()
    assert "Acting costs 400" in result.stderr


def test_python_keeps_a_frames_index_and_gives_the_total(study):
    named = CURRENT.set_axis([f"c{n}" for n in CURRENT.index])
    frame = Model(study).action_list(named, top=50, value=50, cost=10)
    found, same = made(study, CURRENT, Money(50, 10), top=50)
    assert frame.index.tolist() == named.index[same.index].tolist()
    assert frame.attrs["total"] == pytest.approx(found.total.value)
    assert set(Model(study).action_list(top=5).left) == {"no"}


def test_what_cannot_be_done_is_refused(study):
    for options in ({"top": 0}, {"holdout": 1}, {"budget": float("nan")}, {"budget": 100}):
        with pytest.raises(UserError):
            made(study, CURRENT, **options)
    with pytest.raises(UserError, match="success rate"):
        with_money(study, Money(100, 20, success=0.1))


def test_another_sheet_of_the_trees_workbook_is_not_called_its_own_table(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        TABLE.to_excel(book, sheet_name="Past", index=False)
        CURRENT.to_excel(book, sheet_name="Now", index=False)
    model = fit(path, "left", sheet="Past", leaves=3)
    model.save(saved := tmp_path / "project.json")
    source, options = model.study.source, ListOptions()
    for sheet, kind in (("Past", "the tree's own table"), ("Now", "a file of current rows")):
        reading = ReadOptions(sheet=sheet)
        for document in (model.study, OpenProject.of(loads(saved.read_bytes()))):
            found = action_list.listed(document, source, reading, options=options)
            assert kind in source_in_words(found)
        found, *_ = action_list.of_fitted(model.fitted, source, reading, False, options, Money())
        assert kind in source_in_words(found)
