import json
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.data.examples import EXAMPLES
from core.data.source import Source
from core.errors import UserError
from core.study import link
from core.study.scores import verdict
from core.study.study import Study
from core.tree.edits import Edit, NamedSplit

EDIT = Edit(
    action="split",
    path=(),
    route=(),
    split=NamedSplit(column="age", kind="number", threshold=float("inf"), missing=1),
    target="diagnosis",
    summary="Split on age",
    reason="A & B = 100%?",
)


def changed(changes, example="heart"):
    workspace = link.from_params({"example": example})
    return workspace.with_settings(workspace.settings.set(changes))


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_untouched_example_needs_only_its_name(name):
    assert link.to_params(link.from_params({"example": name})) == {"example": name}


def test_a_link_with_the_settings_former_names_opens_whole():
    others = '[{"name":"Other","tree_id":2,"in_view":2}]'
    old = {"contest.C": "3", "in_view": "1", "alternatives": others}
    found = link.from_params(old).settings
    assert link.is_link({"contest.C": "3"})
    assert (found.comparison.C, found.active_target) == (3, 1)
    assert found.alternatives[0].active_target == 2


def test_the_parameters_are_the_settings_names():
    """Links outlive releases, so this spelling must keep working."""
    query = "example=iris&growth.criterion=entropy&growth.max_depth=null&alpha=1se"
    workspace = changed(
        {"growth.criterion": "entropy", "growth.max_depth": None, "alpha": "1se"}, "iris"
    )
    assert urlencode(link.to_params(workspace)) == query
    assert link.from_params(dict(parse_qsl(f"{query}&utm_source=x"))).settings == workspace.settings


@settings(max_examples=40)
@given(
    st.fixed_dictionaries(
        {},
        optional={
            "title": st.text(max_size=8) | st.sampled_from(["1", "null", "NaN", '"a"', " 2"]),
            "alpha": st.floats(0, 1) | st.just("1se"),
            "edits": st.just([EDIT]),
            "preparation.positive": st.sampled_from([None, "1", "true", ""]),
            "preparation.used": st.dictionaries(st.text(max_size=3), st.booleans(), max_size=2),
            "reading.columns": st.just({"a.b": {"kind": "category"}}),
        },
    )
)
def test_settings_survive_the_address_bar(changes):
    workspace = changed(changes)
    params = dict(parse_qsl(urlencode(link.to_params(workspace))))
    assert link.from_params(params).settings == workspace.settings


@pytest.mark.parametrize(
    "params",
    [
        {"example": "../heart.csv"},
        {"growth.max_depth": "-1"},
        {"growth.nonsense": "1"},
        {"growth": "1"},
        {"edits": '[{"action":"le'},
        {"edits": "[" * 5_000},
        {"alpha": "NaN"},
    ],
)
def test_a_bad_link_gets_one_plain_line(params):
    with pytest.raises(UserError, match=r"^This link [^\n/]+\.$"):
        link.from_params(params)


def test_a_link_cannot_name_a_file(cases):
    named = dict.fromkeys(["file", "path", "url", "source"], str(cases / "infinite.csv"))
    assert link.from_params(named).source.example == "heart"


def test_what_a_link_cannot_carry():
    own = Study(Source.from_bytes("mine.csv", b"a,b\n1,2\n"))
    long = changed({"notes": "words " * 2_000})
    assert (link.to_params(own), link.carries(own)) == ({}, False)
    assert (link.to_params(long), link.carries(long)) == ({"example": "heart"}, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("reading.sheet", r'"\ud800"'),
        ("title", r'"\ud800"'),
        ("preparation.drop_labels", r'["\udfff"]'),
        ("preparation.true_rate", "1e-320"),
        ("preparation.true_rate", "1e-9"),
    ],
)
def test_an_odd_value_gives_a_tree_or_a_users_error(name, value):
    try:
        study = link.from_params({"example": "heart", name: value})
        assert verdict(study).leaves >= 1
        assert link.to_params(study)
    except UserError as error:
        refusal = str(error)
    else:
        refusal = ""
    assert refusal.encode().decode() == refusal


def test_a_chain_of_computed_columns_that_multiplies_is_refused():
    derived = {"a0": "age", "a1": "age"} | {f"a{n}": f"a{n - 1}+a{n - 2}" for n in range(2, 30)}
    study = link.from_params({"example": "heart", "preparation.derived": json.dumps(derived)})
    with pytest.raises(UserError, match="more than 1,000 times"):
        study.table()
