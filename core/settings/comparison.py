"""Which models the tree is compared with, and how they are set."""

from typing import Literal

from pydantic import Field

from ..types import Frozen

Rival = Literal[
    "linear_svm", "kernel_svm", "forest", "boosting", "linear_model", "sklearn_tree", "snap_tree",
    "snap_svm",
]  # fmt: skip
Kernel = Literal["rbf", "poly"]
Loss = Literal["squared_hinge", "hinge"]
Scaling = Literal["standard", "standard_l1", "none"]


class Contest(Frozen):
    rivals: tuple[Rival, ...] = ("linear_svm", "kernel_svm", "forest", "boosting", "linear_model")
    """The tree and the baseline always take part."""
    C: float = Field(1.0, ge=1e-6, le=1e6)
    kernel: Kernel = "rbf"
    gamma: float | None = Field(None, ge=1e-9, le=1e6)
    """None is scikit-learn's "scale": one over the inputs' count times their variance."""
    degree: int = Field(3, ge=2, le=6)
    loss: Loss = "squared_hinge"
    intercept: bool = True
    balanced: bool | None = None
    """Whether the rivals weigh every class alike. None does as the tree does."""
    scaling: Scaling = "standard"
    tune: bool = False
    """Choose C and gamma by cross-validation, in place of the values above."""
    tune_seconds: float = Field(20.0, ge=1, le=600)
    """The time that the search may take for each SVM."""
