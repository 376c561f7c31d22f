import json
import re

import pandas as pd
import pytest

from core.data.read_options import ReadOptions
from core.data.source import Source
from core.errors import UserError
from core.prepare.preparation import Preparation
from core.settings import Settings, TreeSettings
from core.study import trees, update_settings
from core.study.segments import name_segment
from core.study.study import Study
from core.tree.edits import Edit, NamedSplit
from core.tree.growth import Growth

SOURCE = Source.from_bytes("t.csv", b"a,b,grade\n" + b"1,NA,0\n2,x,1\n-999,y,2\n" * 4)
WIDE = Source.from_bytes(
    "wide.csv",
    b"old_a,old_b,old_g,old_t,old_p,old_w,old_y,old_z\n"
    + b"".join(
        b"%d,%d.5,g%d,%d,%s,%d,%d.5,%d.5\n"
        % (n % 7, n % 5, n // 2, n, b"test" if n > 29 else b"train", n % 3 + 1, n % 7, n % 4)
        for n in range(40)
    ),
)


def revised(study, revision, *arguments, **named):
    return study.with_settings(revision(study, *arguments, **named))


@pytest.fixture
def study():
    reading = ReadOptions().with_column("a", add_markers=["-999"])
    preparation = Preparation(target="grade", positive_above=0, used={"b": False})
    return Study(SOURCE, Settings(reading=reading, preparation=preparation))


@pytest.fixture
def everything():
    """A study in which every setting that can name a column does."""
    split = NamedSplit(column="old_a", kind="number", threshold=1.5)
    tree = {
        "edits": [Edit(action="split", path=(), route=(), split=split, target="old_y", summary="")],
        "growth": Growth(increasing=["old_a"], decreasing=["old_ratio"]),
        "costs": {"column": "old_b"},
    }
    preparation = Preparation(
        target="old_y",
        more_targets=["old_z"],
        used={"old_b": False},
        group="old_g",
        group_by=["old_a"],
        time="old_t",
        partition="old_p",
        weight="old_w",
        derived={"old_ratio": "OLD_A / old_b", "old_twice": '2 * "old_ratio"'},
        where="old_twice < 20",
    )
    reading = ReadOptions().with_column("old_a", add_markers=["6"])
    other = TreeSettings(name="Other", **tree)
    return Study(
        WIDE,
        Settings(
            reading=reading,
            preparation=preparation,
            alternatives=[other],
            sharing={"unchangeable": ["old_a"]},
            **tree,
        ),
    )


def test_every_setting_of_every_tree_follows_renamed_columns(everything):
    names = {name: name.replace("old_", "new ") for name in everything.table().frame}
    after = revised(everything, update_settings.rename, names)
    assert not re.search("old_", json.dumps(after.settings.model_dump()), re.IGNORECASE)
    assert after.settings.alternatives[0].growth.decreasing == ("new ratio",)
    assert after.prepared().roles == {names[n]: r for n, r in everything.prepared().roles.items()}
    assert after.table().frame.equals(everything.table().frame.rename(columns=names))


def test_two_columns_can_swap_names_but_not_share_one(study):
    schema = (
        revised(study, update_settings.rename, {"a": "b", "b": "a", "grade": "g"}).prepared().schema
    )
    assert (schema.names, schema.target.name, schema.target.above) == (["b"], "g", 0)
    assert schema.columns[0].markers == ("-999",)
    with pytest.raises(UserError, match="2 columns would be named b"):
        update_settings.rename(study, {"a": "b"})


def test_rereading_forgets_only_the_columns_that_are_gone(everything):
    def reread(**changes):
        before = everything.settings
        return update_settings.with_reading(
            before,
            before.reading.replace(**changes),
            lambda way: everything.set({"reading": way}).as_read(),
        )

    assert reread(encoding="cp1252") == everything.settings.set({"reading.encoding": "cp1252"})
    other = reread(header=False)
    assert (other.preparation, other.reading.columns) == (Preparation(), {})
    assert other.alternatives[0].growth == Growth()


def test_a_new_target_gives_up_its_role_and_no_tree_keeps_the_old_ones_settings(everything):
    before = everything.settings.set({"alpha": 2.0, "preparation.target_max": 5}).switched("Other")
    after = update_settings.with_target(before, "old_w")
    assert (after.preparation.weight, after.preparation.target_max) == (None, None)
    assert {(t.alpha, t.growth, t.costs) for t in after.trees.values()} == {
        ("best", Growth(), None)
    }


def test_roles_can_be_handed_round():
    study = Study(WIDE)
    for name, role in [
        ("old_t", "time"),
        ("old_a", "time"),
        ("old_a", "weight"),
        ("old_y", "target"),
        ("old_z", "unused"),
        ("old_g", "group"),
    ]:
        study = revised(study, update_settings.set_role, name, role)
    assert list(study.prepared().roles.values()) == [
        *("weight", "predictor", "group", "unused", "predictor", "predictor", "target", "unused")
    ]
    with pytest.raises(UserError, match="old_y is the target"):
        update_settings.set_role(study, "old_y", "unused")


def test_a_group_that_was_found_can_be_given_another_role():
    study = Study(WIDE, Settings().set({"reading.names": ["", "", "patient_id"]}))
    assert study.prepared().roles["patient_id"] == "group"
    after = revised(study, update_settings.set_role, "patient_id", "unused").prepared()
    assert (after.roles["patient_id"], after.train.groups) == ("unused", None)


def test_an_effect_needs_an_order_and_goes_with_it():
    study = Study(WIDE)
    with pytest.raises(UserError, match="no order"):
        update_settings.set_monotone_effect(study, "old_p", "increasing")
    study = revised(study, update_settings.set_kind, "old_p", "category", ["train", "test"])
    study = revised(study, update_settings.set_monotone_effect, "old_p", "increasing")
    study = revised(study, update_settings.set_monotone_effect, "old_p", "decreasing")
    assert study.settings.growth == Growth(decreasing=["old_p"])
    assert update_settings.set_kind(study, "old_p", "category", []).growth == Growth()


def test_a_computed_column_is_removed_only_when_nothing_uses_it(everything):
    with pytest.raises(UserError, match="old_twice uses old_ratio"):
        update_settings.remove_computed_column(everything, "old_ratio")
    with pytest.raises(UserError, match="filter uses old_twice"):
        update_settings.remove_computed_column(everything, "old_twice")
    study = revised(
        everything.set({"preparation.where": ""}),
        update_settings.remove_computed_column,
        "old_twice",
    )
    after = update_settings.remove_computed_column(study, "old_ratio")
    assert (after.preparation.derived, after.growth.decreasing) == ({}, ())


def test_retyping_the_target_forgets_its_cut(study):
    target = revised(study, update_settings.set_kind, "grade", "category").prepared().schema.target
    assert (target.column.kind, target.classes) == ("category", ("0", "1", "2"))


def test_a_marker_can_be_removed_and_put_back(study):
    removed = update_settings.with_markers(ReadOptions(), "b", ["NA"], [])
    assert "NA" in study.set({"reading": removed}).table().columns[1].levels
    restored = update_settings.with_markers(removed, "b", [], ["NA"])
    assert study.set({"reading": restored}).table().frame["b"].isna().sum() == 4


@pytest.mark.parametrize(
    "text", ["p, q r, s", "p\r\nq r\r\n\r\ns\n", "p\tq r\ts", "['p', 'q r',\n 's']", "p;q r;s"]
)
def test_names_can_be_pasted_in_any_usual_form(study, text):
    assert update_settings.paste_names(study, text).reading.names == ("p", "q r", "s")


@pytest.mark.parametrize("text", ["p, q", "p, q r", ""])
def test_the_wrong_number_of_names_is_refused(study, text):
    with pytest.raises(UserError, match="not 3 names"):
        update_settings.paste_names(study, text)


@pytest.mark.parametrize(
    ("choices", "classes"),
    [
        ({}, ("0 or below", "above 0")),
        ({"task": "regression"}, ("1 or below", "above 1")),
        ({"target": "b"}, ("x", "y")),
    ],
)
def test_any_target_has_a_first_grouping_into_two(choices, classes):
    start = Study(SOURCE, Settings(preparation=Preparation(test_size=0, **choices)))
    grouped = revised(
        start,
        update_settings.redefine_target,
        **update_settings.two_classes(start),
    )
    assert grouped.prepared().schema.target.classes == classes


def test_segments_keep_their_names_when_a_computed_column_is_renamed():
    frame = pd.DataFrame({"a": [1, 2, 3, 4] * 10, "b": [1, 2, 3, 4, 5] * 8})
    frame["y"] = frame.a * frame.b > 6
    first = {"preparation.target": "y", "preparation.derived": {"ab": "a * b"}, "folds": 2}
    study = Study(Source.from_frame(frame), Settings().set(first))
    assert study.model().narrowed.schema.names == ["ab"]
    study = study.set(name_segment(study, (1,), "Large"))
    study = study.with_settings(trees.copied(study.settings))
    study = study.with_settings(update_settings.rename(study, {"ab": "area"}))
    for name in ("Tree 1", "Tree 2"):
        model = study.switched(name).model()
        assert model.name(model.tree.find((1,))) == "Large"
