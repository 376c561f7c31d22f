from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from core.analysis.segments import STATUSES, Segments, leaf_sums
from core.analysis.tally import Tally
from core.data.source import Source
from core.errors import UserError
from core.objective.summary import LeafSums
from core.present.segments import gains_figure, gains_in_words, profit_figure, segment_records
from core.settings import Settings
from core.study import project, scores, segments
from core.study.document import OpenProject
from core.study.saving import to_project
from core.study.segments import Money
from core.study.study import Study


def groups(*pairs):
    """Rows whose only column numbers the group, from each group's positives and rows."""
    x = np.repeat(np.arange(len(pairs)), [rows for _, rows in pairs])
    return x, np.concatenate([np.arange(rows) < hits for hits, rows in pairs])


@pytest.fixture(scope="module")
def checked(rows_of, fitted):
    def build(train, test, n_classes=2):
        train, test = rows_of(*train, n_classes), rows_of(*test, n_classes)
        model = fitted(train, min_samples_leaf=1).model(Settings(alpha=0))
        sums = (leaf_sums(model, Tally.of(model.tree, rows)) for rows in (train, test))
        return Segments(model, *sums)

    return build


@pytest.fixture
def customers(tmp_path):
    """Simulated: the young churn most, and those of plan c are worth most. Ten have no target."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"id": [f"C{n}" for n in range(900)], "age": random.integers(18, 80, 900)})
    frame["plan"] = random.choice(list("abc"), 900)
    frame["fee"] = np.where(frame.plan == "c", 90, 10) + random.integers(0, 9, 900)
    chance = 0.1 + 0.5 * (frame.age < 35) + 0.15 * (frame.plan == "c")
    frame["churn"] = np.where(random.random(900) < chance, "yes", "no")
    frame.loc[:9, "churn"] = None
    frame.to_csv(tmp_path / "customers.csv", index=False)
    changes = {"preparation.target": "churn", "preparation.used": {"fee": False}, "leaves": 6}
    return frame, Study(Source.from_path(tmp_path / "customers.csv")).set(changes)


def test_a_check_judges_the_rate_within_chance(checked):
    found = checked(
        groups((25, 57), (184, 350), (9, 99), (95, 100), (3, 4)),
        groups((0, 17), (70, 144), (18, 50), (47, 50), (0, 4)),
    )
    records = {one["rows"]: one for one in segment_records(found)}
    statuses = [records[rows]["status"] for rows in (57, 350, 99, 100, 4)]
    assert statuses == ["lower", "holds", "higher", "holds", "too few"]
    assert list(records) == [
        100,
        350,
        57,
        4,
        99,
    ]  # Three of four is a high rate, but not a sure one.
    interval = stats.binomtest(47, 50).proportion_ci(method="wilson")
    names = ("rate", "lift", "captured", "test_rate", "test_low", "test_high")
    expected = (0.95, 0.95 / (316 / 610), 95 / 316, 0.94, *interval)
    assert [records[100][name] for name in names] == pytest.approx(expected)


def test_rates_that_have_not_moved_are_flagged_about_1_time_in_20(checked):
    random, model = np.random.default_rng(0), checked(*[groups((1, 9), (8, 9))] * 2).model
    rows, rate = random.integers(20, 300, (2, 4_000)), random.uniform(0.05, 0.95, 4_000)
    sides = [LeafSums.counted(n, random.binomial(n, rate) / n) for n in rows]
    one, other = map(model.objective.summarise, sides)
    assert 0.03 < np.mean(one.clearly_above(other) | other.clearly_above(one)) < 0.07


def test_means_and_totals(checked):
    x, noise = np.repeat([0, 1, 2], 20), np.tile([-1.0, 1], 30)
    tested = np.repeat([10, 29, 55], 20) + noise
    found = checked((x, np.repeat([10, 20, 60], 20) + noise), (x, tested), 0)
    records = segment_records(found)
    assert [one["status"] for one in records] == ["lower", "higher", "holds"]
    names, interval = (
        ("mean", "total", "lift", "captured", "test_low", "test_high"),
        stats.ttest_1samp(tested[40:], 0).confidence_interval(),
    )
    assert [records[0][name] for name in names] == pytest.approx((60, 1_200, 2, 2 / 3, *interval))
    assert {STATUSES[one] for one in Segments(found.model, found.training).status} == {"too few"}


def test_gains_rank_by_training_rates_and_count_test_rows(checked):
    found = checked(groups((10, 100), (80, 100), (40, 200)), groups((30, 60), (16, 20), (4, 20)))
    training, test, _ = gains_figure(found).data
    np.testing.assert_allclose(
        [training.x, training.y], [[0, 0.25, 0.75, 1], [0, 8 / 13, 12 / 13, 1]], atol=1e-6
    )
    np.testing.assert_allclose([test.x, test.y], [[0, 0.2, 0.4, 1], [0, 0.32, 0.4, 1]])
    assert gains_in_words(found) == "The top 20% of the test rows hold 32% of the rows with y = 1."


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_pruning_changes_no_number(simulated, fitted, n_classes):
    fit, known = fitted(simulated(n_classes)), {}
    for alpha in fit.path.alphas:
        model = fit.model(Settings(alpha=alpha))
        assert sorted(model.numbers) == list(range(1, 2 * model.tree.n_leaves))
        for node, number in enumerate(model.numbers):
            assert known.setdefault(model.tree.path(node), number) == number


def test_a_name_belongs_to_its_rule(customers):
    _, study = customers
    named = study.set(segments.name_segment(study, (0,), "  Young  "))
    for changes in ({"leaves": 2}, {"cutoff": 0.3}, {"alpha": 0.0}):
        assert named.set(changes).model().name(1) == "Young"
    assert OpenProject.of(to_project(named)).model().title(1) == "Segment 2: Young"
    assert named.set({"preparation.used": {"age": False}}).model().name(1) == ""
    assert named.set(segments.name_segment(named, (0,), "")).settings.segment_names == ()


@pytest.mark.parametrize("weight", [None, "balanced"])
@pytest.mark.parametrize(("hit", "action", "column"), [(100, 20, None), (2, 25, "fee")])
def test_money_picks_the_best_set_on_training_rows_and_predictions_follow(
    customers, hit, action, column, weight
):
    frame, study = customers
    study = study.set({"growth.class_weight": weight})
    study = study.set(segments.with_money(study, Money(hit, action, column)))
    model, found = study.model(), segments.table(study)
    gain = ((frame.churn == "yes") * hit * (frame[column] if column else 1) - action).to_numpy()
    train, test = study.rows("training"), study.rows("test")
    reached = model.tree.apply(train.X)
    best = max(
        gain[train.row_ids][np.isin(reached, model.tree.leaves[list(chosen)])].sum()
        for chosen in product([False, True], repeat=model.tree.n_leaves)
    )
    reopened = OpenProject.of(project.loads(project.dumps(to_project(study))))
    for one in (study, reopened):
        acted = (
            one.model().narrowed.predict(test.X[:, model.tree.asked])
            == model.schema.target.positive
        )
        assert 0 < acted.sum() < len(test)
        assert segments.table(one).profit("training").chosen == pytest.approx(best)
        assert segments.table(one).profit("test").chosen == pytest.approx(
            gain[test.row_ids][acted].sum()
        )
    assert segment_records(segments.table(reopened)) == segment_records(found)
    act, leave = profit_figure(found, found.profit("test")).data
    assert (sum(act.y), sum(leave.y)) == pytest.approx(
        (gain[test.row_ids][acted].sum(), gain[test.row_ids][~acted].sum())
    )
    whole = scores.unpruned(study)
    assert [
        whole.outcomes[whole.tree.find(model.tree.path(n))] for n in model.tree.leaves
    ] == model.outcomes[model.tree.leaves].tolist()


def test_a_doubt_says_that_its_figures_precede_money_by_a_column(customers):
    frame, study = customers
    noise = frame.assign(churn=np.random.default_rng(0).permutation(frame.churn.to_numpy()))
    study = Study(Source.from_frame(noise), study.settings.replace(metric="accuracy"))
    assert "no better than guessing" in segments.verdict_warning(study)
    assert "cut-off" not in segments.verdict_warning(study)
    study = study.set(segments.with_money(study, Money(2, 25, "fee")))
    assert "before your cut-off" in segments.verdict_warning(study)


def test_money_and_the_cutoff_are_one_rule(customers):
    _, study = customers
    study = study.set(segments.with_money(study, Money(100, 20)))
    assert (study.model().cutoff, study.settings.costs.miss) == (0.2, 80)
    assert segments.table(study.set({"cutoff": 0.5})).profit("test") is None
    with pytest.raises(UserError, match="worth more"):
        segments.with_money(study, Money(10, 20))


def test_a_download_has_every_row_of_the_rule_with_its_identifier(customers):
    frame, study = customers
    study = study.set({"leaves": 2})
    young = frame[frame.age <= study.model().tree.split(0).threshold]
    found = segments.rows_of(study, [(0,)])
    assert found["id"].tolist() == young["id"].tolist()
    assert (found.used_for == "not used").tolist() == young.churn.isna().tolist()
    assert set(found.segment) == {2}
    test = study.rows("test").row_ids
    wrong = young.index[(young.churn == "no") & young.index.isin(test)]
    assert segments.mistakes(study, 1).tolist() == wrong.tolist()
