"""Which models the tree is compared with, and how they are set."""

from typing import Literal

from ..declaration import Need, setting
from ..objective.base import Objective
from ..objective.needs import CLASSES
from ..types import Frozen

Rival = Literal[
    "linear_svm", "kernel_svm", "forest", "boosting", "linear_model", "sklearn_tree", "snap_tree",
    "snap_svm",
]  # fmt: skip
Kernel = Literal["rbf", "poly"]
Loss = Literal["squared_hinge", "hinge"]
Scaling = Literal["standard", "standard_l1", "none"]

_LINEAR_SVMS = ("linear_svm", "snap_svm")
_TUNED_SVMS: tuple[Rival, ...] = ("linear_svm", "kernel_svm")
_NUMERIC_CRITERIA: dict[Rival, set[str]] = {
    "linear_svm": {"squared_error"},
    "kernel_svm": {"squared_error"},
    "linear_model": {"squared_error", "poisson"},
    "forest": {"squared_error", "poisson"},
    "boosting": {"squared_error", "poisson"},
    "sklearn_tree": {"squared_error", "poisson"},
    "snap_tree": {"squared_error"},
    "snap_svm": set(),
}
"""The criteria for which each rival has a suitable loss. All of them can predict classes."""


def is_suitable(kind: Rival, objective: Objective) -> bool:
    """Whether the rival has a loss that suits the objective."""
    return objective.predicts_classes or objective.criteria[0] in _NUMERIC_CRITERIA[kind]


_SVMS_SUIT = Need(
    "classes or regression",
    lambda objective: any(is_suitable(svm, objective) for svm in _TUNED_SVMS),
)


class ComparisonSettings(Frozen):
    rivals: tuple[Rival, ...] = setting(
        ("linear_svm", "kernel_svm", "forest", "boosting", "linear_model"),
        "Rivals",
        "The models to set against the tree. Each gets its training rows, test rows and folds.",
    )
    """The tree and the baseline always take part."""
    C: float = setting(
        1.0,
        "C",
        "The price of a row inside the margin. Lower is smoother; higher fits closer.",
        ge=1e-6,
        le=1e6,
        short_flag="-C",
        overruled_by=("tune",),
        needs={"rivals": ("kernel_svm", *_LINEAR_SVMS)},
        only_for=_SVMS_SUIT,
        step=0.5,
    )
    kernel: Kernel = setting(
        "rbf",
        "Kernel",
        "RBF draws smooth islands, and a polynomial curves.",
        choices={"rbf": "RBF", "poly": "Polynomial"},
        needs={"rivals": ("kernel_svm",)},
        only_for=_SVMS_SUIT,
    )
    gamma: float | None = setting(
        None,
        "Gamma",
        "How short one row's reach is in the kernel SVM. Higher makes a more winding boundary.",
        ge=1e-9,
        le=1e6,
        overruled_by=("tune",),
        needs={"rivals": ("kernel_svm",)},
        only_for=_SVMS_SUIT,
        placeholder="To suit the data",
        step=0.05,
    )
    """None is scikit-learn's "scale": one over the inputs' count times their variance."""
    degree: int = setting(
        3,
        "Degree",
        "The polynomial kernel's degree.",
        ge=2,
        le=6,
        needs={"kernel": ("poly",)},
        only_for=_SVMS_SUIT,
    )
    loss: Loss = setting(
        "squared_hinge",
        "Linear SVM's loss",
        "Hinge is the linear SVM's classic loss. Squared hinge punishes large errors more, and is "
        "far quicker to solve. For regression they are the plain and the squared error beyond the "
        "tube.",
        needs={"rivals": _LINEAR_SVMS},
        only_for=_SVMS_SUIT,
    )
    intercept: bool = setting(
        True,
        "Intercept",
        "Without an intercept, the linear SVM's boundary passes through the origin.",
        needs={"rivals": _LINEAR_SVMS},
        only_for=_SVMS_SUIT,
    )
    balanced: bool | None = setting(
        None,
        "Balanced weights for the rivals",
        "Whether the rivals weigh every class alike. Until you choose, they do as your tree does.",
        only_for=CLASSES,
    )
    scaling: Scaling = setting(
        "standard",
        "Scaling",
        "An SVM measures distances, so a column in large units drowns the rest. Your tree only "
        "compares values within a column, and never needs scaling.",
        choices={
            "standard": "Standard",
            "standard_l1": "Standard, then unit L1 rows",
            "none": "None",
        },
    )
    tune: bool = setting(
        False,
        "Tune the SVMs",
        "Choose C and gamma by cross-validation on the training rows, as the tree's alpha is "
        "chosen.",
        needs={"rivals": _TUNED_SVMS},
        only_for=_SVMS_SUIT,
    )
    tune_seconds: float = setting(
        20.0,
        "Seconds to tune each SVM",
        "The time that tuning may take for each SVM.",
        ge=1,
        le=600,
        needs={"tune": (True,)},
        only_for=_SVMS_SUIT,
        step=5.0,
    )
