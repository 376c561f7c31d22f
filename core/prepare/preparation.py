"""The choices that turn a table into training and test rows."""

from typing import Any, Literal

from pydantic import FiniteFloat, field_validator

from ..declaration import Switch, column_setting, setting
from ..objective import OBJECTIVES, objective_class
from ..objective.needs import CLASSES, TWO_CLASSES, role_need
from ..types import Frozen

Role = Literal[
    "predictor", "target", "group", "time", "partition", "weight",
    "exposure", "event", "treatment", "unused",
]  # fmt: skip
RESPONSE_ROLES: tuple[Role, ...] = ("exposure", "event", "treatment")
"""Those that an objective may read beside the target."""
ROLE_CHOICES: dict[str, tuple[str, ...]] = {
    "event": ("event_value", "horizon"),
    "treatment": ("control", "treated"),
}
"""The fields that say how a role's column is read. They are reset when it changes."""
SINGLE_ROLES: tuple[Role, ...] = ("group", "time", "partition", "weight", *RESPONSE_ROLES)
"""Each is held by at most one column, which the field of the same name gives."""
_IN_CLASSIFICATION = {"task": ("classification", "uplift", None)}


class Preparation(Frozen):
    target: str | None = column_setting(
        "Column to predict", "The column to predict. Guessed if not given.", rest="more_targets"
    )
    more_targets: tuple[str, ...] = ()
    """Others that the same tree predicts. They share its task, but not the choices below."""
    screen_target_guess: bool = True
    """Whether a guess passes over weights, scores and the like. Off in work saved without that."""
    task: str | None = setting(
        None,
        "Task",
        "What sort of thing to predict. Guessed if not given.",
        choices=lambda: {task: objective.label for task, objective in OBJECTIVES.items()},
    )
    positive: str | None = setting(
        None,
        "Positive class",
        "Which of two classes to catch. Precision, recall and the cut-off are about this one.",
        metavar="LABEL",
        convert=str,
        overruled_by=("positive_above", "positive_labels"),
        only_for=TWO_CLASSES,
    )
    positive_above: float | None = setting(
        None,
        "Positive if above",
        "Predict whether the target is above this number.",
        needs=_IN_CLASSIFICATION,
        step=1.0,
    )
    positive_labels: tuple[str, ...] = setting(
        (),
        "Positive labels",
        "Predict these labels against the rest.",
        overruled_by=("positive_above",),
        needs=_IN_CLASSIFICATION,
    )
    drop_labels: tuple[str, ...] = setting(
        (), "Labels set aside", "Set aside the rows whose target has one of these labels."
    )
    target_min: FiniteFloat | None = setting(
        None, "Smallest target", "Set aside the rows with a smaller target."
    )
    target_max: FiniteFloat | None = setting(
        None, "Largest target", "Set aside the rows with a larger target."
    )

    used: dict[str, bool] = setting(
        {},
        "Columns in use",
        "Columns that are switched on or off. The others follow the reader's advice.",
        switches={
            "ignore": Switch(False, "Leave these columns out."),
            "use": Switch(True, "Use these columns, which would be left out."),
        },
    )
    confirmed: tuple[str, ...] = setting(
        (),
        "Confirmed predictors",
        "These columns are ordinary predictors, known before the outcome, whatever they look like.",
        option="confirm",
        metavar="COLS",
        names_predictors=True,
    )
    group: str | None = column_setting(
        "Group", "Rows with one value in this column share a side of the split, and a fold."
    )
    group_by: tuple[str, ...] = setting(
        (),
        "Group by",
        "Keep rows together that are equal in these predictors, where no column names the groups.",
        overruled_by=("group",),
    )
    auto_group: bool = setting(
        True,
        "Look for groups",
        "Where an identifier repeats, keep its rows on one side. Otherwise a tree can score well "
        "by recognising a customer.",
        off="no_group",
        overruled_by=("group", "group_by"),
    )
    groups_by_gain: bool = True
    """False in work from format version 2, so that it keeps the groups and test rows it had."""
    group_copies: bool = setting(
        True,
        "Keep copied rows together",
        "A copy in the test rows is an answer that the tree has already seen, so keep copies on "
        "one side. Rows that repeat by chance in a coarse table are not copies.",
    )
    time: str | None = column_setting(
        "Time", "Test on the rows that are latest in this column, and run the folds forward."
    )
    partition: str | None = column_setting(
        "Partition", "The column that says train or test.", overruled_by=("test_file",)
    )
    weight: str | None = column_setting("Weight", "The column that says how much each row counts.")
    weight_kind: Literal["counts", "sampling"] | None = setting(
        None,
        "The weights are",
        "Whether a row of weight 10 is ten cases, or one case that stands for ten. Leaf sizes and "
        "intervals go by the number of cases. Guessed if not given.",
        choices={"counts": "Counts of cases", "sampling": "Sampling weights"},
        overruled_by=("true_rate",),
    )
    exposure: str | None = column_setting(
        "Exposure",
        "The target is a count, and this column says over how much, such as years insured. The "
        "tree then predicts the rate for one unit of it.",
    )
    event: str | None = column_setting(
        "Event",
        "The target is a time, and this column says whether it ended in the event. The other rows "
        "count for as long as they were watched.",
    )
    event_value: str | None = setting(
        None,
        "The event is",
        "The value of the event column that means that the event happened. Guessed if not given.",
        metavar="LABEL",
        convert=str,
        only_for=role_need("event"),
    )
    horizon: FiniteFloat | None = setting(
        None,
        "Risk by",
        "The tree predicts the risk of the event by this time. If not given, a round time near "
        "the middle of the follow-up.",
        gt=0,
        metavar="N",
        placeholder="Automatic",
        only_for=role_need("event"),
    )
    treatment: str | None = column_setting(
        "Treatment",
        "This column says who was treated in a randomised experiment. The tree then predicts the "
        "treatment's effect on the target.",
    )
    control: str | None = setting(
        None,
        "Control",
        "The value of the treatment column for the rows that were not treated.",
        metavar="LABEL",
        convert=str,
        only_for=role_need("treatment"),
    )
    treated: str | None = setting(
        None,
        "Treated",
        "Of several treatments, the one to compare with the control.",
        metavar="LABEL",
        convert=str,
        only_for=role_need("treatment"),
    )
    true_rate: float | None = setting(
        None,
        "True rate of the positive class",
        "For a table in which one class was oversampled. Rows are weighted to match the positive "
        "class's true share, so that rates and scores are those of the population.",
        gt=0,
        lt=1,
        metavar="SHARE",
        placeholder="As in the table",
    )

    where: str = setting(
        "",
        "Use only the rows where",
        "Use only the rows that meet this SQL condition.",
        metavar="EXPR",
    )
    derived: dict[str, str] = setting(
        {},
        "Computed columns",
        "A column computed by a SQL expression, which may use those before it.",
        option="derive",
        metavar="NAME=EXPR",
    )

    missing: Literal["keep", "drop", "impute"] = setting(
        "keep",
        "Missing values",
        "What to do with a row that has a missing value in a predictor.",
        choices={"keep": "Keep them", "drop": "Drop their rows", "impute": "Impute them"},
    )
    test_size: float = setting(
        0.3,
        "Test share",
        "The share of rows held back to score the tree. Nothing is learned from them.",
        ge=0,
        le=0.9,
        metavar="SHARE",
        overruled_by=("partition", "test_file"),
        step=0.05,
    )
    seed: int = setting(
        0,
        "Seed",
        "Decides every random draw. The same seed draws the same test rows as scikit-learn's "
        "train_test_split.",
        ge=0,
        le=2**32 - 1,
    )
    stratify: bool = setting(
        True,
        "Stratify by class",
        "Give each class the same share of the training and the test rows.",
        overruled_by=("time", "partition", "test_file"),
        only_for=CLASSES,
    )

    @field_validator("true_rate")
    @classmethod
    def _can_be_weighted_to(cls, rate: float | None) -> float | None:
        if rate is not None and rate < 1e-9:
            raise ValueError("give a rate of at least one in a billion")
        return rate

    @field_validator("task")
    @classmethod
    def _is_a_task(cls, task: str | None) -> str | None:
        return task and objective_class(task).task

    @property
    def response_columns(self) -> dict[str, str]:
        """The names of the columns that have one of the `RESPONSE_ROLES`, by role."""
        return {role: name for role in RESPONSE_ROLES if (name := getattr(self, role)) is not None}

    @property
    def role_choices(self) -> dict[str, Any]:
        """The values of all the `ROLE_CHOICES`, by field."""
        return {name: getattr(self, name) for names in ROLE_CHOICES.values() for name in names}
