"""The PMML, read by the standard's rules and scored by JPMML-Evaluator."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from core import UserError, fit
from core.data.formulas import add_computed_columns, covered_rows
from core.export.pmml import NAMESPACE
from tests.fitted_trees import AWKWARD, mixed_table
from tests.pmml_scorer import needs_scorer, on_jpmml

WHOLE = {"test_size": 0, "alpha": 0, "folds": 2, "min_samples_leaf": 1}
SHOP = pd.DataFrame(
    [(20, "Ayr", "yes")] * 6
    + [(20, "Ely & <Rye>", "no"), (20, "Wem", "no")] * 4
    + [(60, "Ayr", "no"), (None, "Ayr", "no")] * 10,
    columns=["age", "town", "bought"],
)
PUBLIC_TABLES = {
    "drug200.csv": {"target": "Drug"},
    "processed.cleveland.data": {},
    "balance-scale.data": {"target": "column_1"},
    "creditcard_small.csv": {"target": "Class"},
    "titanic_train.csv": {"target": "Survived"},
    "adult.data": {},
    "bank.csv": {"target": "y"},
    "Telco-Customer-Churn.csv": {"target": "Churn"},
    "hmeq.csv": {"target": "BAD"},
    "house_prices_train.csv": {"target": "SalePrice"},
    "SeoulBikeData.csv": {"target": "Rented Bike Count"},
    "cars_train.xlsx": {"target": "Price"},
    "AirQualityUCI.csv": {"target": "AH"},
    "StarWars.csv": {"target": "Gender"},
    "Bank_Personal_Loan_Modelling.xlsx": {"target": "Personal Loan"},
    "azodyn.csv": {"target": "Rdt"},
    "agaricus-lepiota.data": {"target": "column_1"},
    "auto-mpg.data": {"target": "column_1"},
    "watermelon3_gbk.csv": {"target": "好瓜"},
    "zoo.tab": {"target": "type"},
    "weather.nominal.arff": {"target": "play"},
    "hmeq.sas7bdat": {"target": "BAD"},
    "titanic3.csv": {"target": "survived"},
    "CES11.csv": {"target": "abortion", "weight": "weight"},
    "WVS.csv": {"target": "poverty"},
    "BankChurners.csv.gz": {"target": "Card_Category"},
    "bankloan.sav": {"target": "default"},
    "nlsw88.dta": {"target": "union"},
    "gbsg.csv": {"target": "rfstime", "event": "status"},
    "hillstrom.csv.gz": {"target": "visit"},
    "dataCar.csv.gz": {"target": "numclaims", "exposure": "exposure"},
}


def assert_same_answers(model):
    """On the table's rows, and on those rows again with missing and unseen values."""
    tree, random = model.fitted.model.narrowed, np.random.default_rng(0)
    frame = model.study.table().frame[[column.name for column in tree.schema.inputs]]
    odd = frame.copy()
    for column in tree.schema.inputs:
        if not column.continuous:
            unseen = random.random(len(odd)) < 0.2
            odd[column.name] = odd[column.name].astype(object).mask(unseen, "987654")
    frame = pd.concat([frame, odd.mask(random.random(odd.shape) < 0.2)], ignore_index=True)
    leaves = tree.tree.apply(tree.schema.encode(add_computed_columns(frame, tree.schema)))
    covered, scored = covered_rows(frame, tree.schema), on_jpmml(tree, frame)
    names = {name.removeprefix("tl_"): name for name in scored}
    assert scored[names["prediction"]].notna().tolist() == covered.tolist()
    scored, leaves, classes = scored[covered], leaves[covered], tree.schema.target.classes
    assert scored[names["segment"]].astype(int).tolist() == tree.numbers[leaves].tolist()
    expected = [classes[int(y)] if classes else y for y in tree.outcomes[leaves]]
    assert scored[names["prediction"]].tolist() == expected
    for position, label in enumerate(classes):
        shares = tree.tree.value[leaves, position]
        np.testing.assert_allclose(scored[f"probability_{label}"], shares, atol=1e-15)


def test_the_document_of_a_small_tree():
    document = ElementTree.fromstring(fit(SHOP, "bought", **WHOLE).export("pmml"))
    for found in document.iter():
        found.tag = found.tag.removeprefix(f"{{{NAMESPACE}}}")
    types = {field.get("name"): field.get("dataType") for field in document.iter("DataField")}
    assert types == {"age": "double", "town": "string", "bought": "string"}
    assert document.find("TreeModel").get("missingValueStrategy") == "defaultChild"
    root = document.find("TreeModel/Node")
    young, old = root.findall("Node")
    assert young[0].attrib == {"field": "age", "operator": "lessOrEqual", "value": "40"}
    assert (old[0].get("operator"), old.get("score")) == ("greaterThan", "no")
    assert root.get("defaultChild") == old.get("id")
    by_score = {node.get("score"): node for node in young.findall("Node")}
    # An unseen town goes with the larger branch, which therefore says what it is not.
    assert by_score["no"][0].attrib == {"field": "town", "operator": "notEqual", "value": "Ayr"}
    assert by_score["yes"][0].attrib == {"field": "town", "operator": "equal", "value": "Ayr"}
    counts = {s.get("value"): s.get("recordCount") for s in young.findall("ScoreDistribution")}
    assert counts == {"no": "8", "yes": "6"}
    assert "Ely & <Rye>" in [value.get("value") for value in document.iter("Value")]


@pytest.mark.parametrize(
    ("table", "settings", "named"),
    [
        (SHOP, {"target": ["bought", "town"]}, "one target, and this one has bought and town"),
        (SHOP.replace("Wem", "W\x01m"), {"target": "bought"}, r"W\\x01m.* 'town'"),
        (
            mixed_table(0, 60),
            {"target": "outcome", "where": "MONTH(day) = 1"},
            "the row filter, which uses MONTH",
        ),
    ],
    ids=["targets", "control character", "calendar"],
)
def test_what_pmml_cannot_express_is_refused_by_name(table, settings, named):
    model = fit(table, **settings, **WHOLE)
    with pytest.raises(UserError, match=named):
        model.export("pmml")


@needs_scorer
@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "settings",
    [{}, {"categories": "multiway"}, {"categories": "one_hot"}, {"missing": "impute"}],
    ids=str,
)
def test_jpmml_gives_the_same_answers(classes, settings):
    random = np.random.default_rng(classes)
    frame = mixed_table(classes, classes=classes).assign(
        prediction=random.choice(["1", "2", "007"], 240),
        segment=random.choice(["a b", "c", "d", "e"], 240),
        opens=[f"{hour}:30" for hour in random.integers(6, 23, 240)],
    )
    model = fit(frame, "outcome", **WHOLE, **settings)
    assert_same_answers(model)


@needs_scorer
def test_jpmml_follows_the_cutoff_and_the_class_weights():
    model = fit(
        mixed_table(1, classes=2), "outcome", cutoff=0.3, class_weight="balanced", alpha=0.008
    )
    tree = model.fitted.model
    assert (tree.outcomes != tree.tree.value.argmax(axis=1))[tree.tree.leaves].any()
    assert_same_answers(model)


@needs_scorer
@pytest.mark.parametrize("missing", ["best", "apart"])
def test_jpmml_follows_bands_and_groups(missing):
    model = fit(mixed_table(2), "outcome", **WHOLE)
    assert_same_answers(model.split(1, 'pipe 3" <x>', [-0.5, 0, 0.5], missing=missing))
    assert_same_answers(model.split(1, "day", ["1969-12-31", "1970-01-09"], missing=missing))
    assert_same_answers(model.split(1, "__proto__", [AWKWARD[:2], AWKWARD[2:4], [None]]))


@needs_scorer
def test_jpmml_computes_columns_and_filters_rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": random.normal(0, 50, 600).round(1),
            "b": random.integers(-2, 4, 600),
            "town": random.choice(["Ayr", "Ely", "Wem"], 600),
        }
    )
    frame = frame.mask(random.random(frame.shape) < 0.1).assign(y=random.normal(size=600))
    derive = {
        "ratio": "a / b",
        "mixed": "COALESCE(LN(a), SQRT(b), POWER(b, 2)) + LEAST(a, b) * ABS(GREATEST(a, 1))",
        "rounded": "ROUND(a * 1e9) % 7 - FLOOR(a)",
        "band": "CASE WHEN a > 9 AND NOT b = 1 THEN 'x' WHEN a < 0 OR b IS NULL THEN town END",
    }
    where = "town <> 'Wem' OR b >= 0"
    model = fit(frame, "y", derive=derive, where=where, **WHOLE)
    assert set(derive) <= set(model.fitted.model.narrowed.schema.names)
    assert_same_answers(model)


@needs_scorer
@pytest.mark.parametrize("method", ["cart", "chaid"])
@pytest.mark.parametrize("name", PUBLIC_TABLES)
def test_jpmml_on_a_public_table(shared_data, name, method):
    settings = {"folds": 2, "max_depth": 7, "method": method} | (
        {"alpha": 0} if method == "cart" else {}
    )
    model = fit(shared_data / name, **PUBLIC_TABLES[name], **settings)
    assert_same_answers(model)
