"""What shapes each rival, and whether it can take part."""

from importlib.util import find_spec

from ...data.dataset import Dataset
from ...data.schema import Target
from ...objective import objective_class, objective_for
from ...runtime.limits import is_public
from ...runtime.threads import CORES
from ...settings import Settings
from ...settings.comparison import ComparisonSettings, Rival, is_suitable
from ...tree.growth import Growth
from ...types import Frozen

FASTEST_FIRST: tuple[Rival, ...] = (
    "linear_svm", "linear_model", "snap_tree", "snap_svm", "kernel_svm", "sklearn_tree", "boosting",
    "forest",
)  # fmt: skip
_TREE = {"criterion", "max_depth", "min_samples_leaf", "min_samples_split", "max_leaf_nodes"}
_SETTINGS_USED: dict[Rival, set[str]] = {
    "linear_svm": {"C", "loss", "intercept", "scaling", "tune", "tune_seconds"},
    "kernel_svm": {"C", "kernel", "gamma", "degree", "scaling", "tune", "tune_seconds"},
    "linear_model": {"scaling"},
    "forest": set(),
    "boosting": set(),
    "sklearn_tree": {"scaling"} | _TREE,
    "snap_tree": {"scaling", "max_depth", "min_samples_leaf"},
    "snap_svm": {"C", "loss", "intercept", "scaling"},
}


class RivalSettings(Frozen):
    """All that shapes one rival.

    A setting that it does not use stays at its default, so that changing it refits nothing.
    """

    kind: Rival
    options: ComparisonSettings = ComparisonSettings()
    growth: Growth = Growth()
    seed: int = 0
    gamma_factor: float = 1.0
    """Where no gamma is given: its ratio to the default for the inputs at hand."""

    @staticmethod
    def of(kind: Rival, settings: Settings) -> "RivalSettings":
        options = settings.comparison
        reads = _SETTINGS_USED[kind] - ({"degree"} if options.kernel == "rbf" else set())
        reads -= {"C", "gamma"} if options.tune and "tune" in reads else {"tune_seconds"}
        chosen = options.model_dump(include=reads) | {"balanced": is_balanced(settings)}
        return RivalSettings(
            kind=kind,
            options=ComparisonSettings(**{"scaling": "none"} | chosen),
            growth=Growth(**settings.growth.model_dump(include=reads)),
            seed=settings.preparation.seed,
        )

    @property
    def threads(self) -> int:
        """How many may be fitted at once.

        liblinear's dual solver has one random generator for the process. The others that go one
        at a time have threads of their own, or spend their time in Python.
        """
        alone = self.kind in ("forest", "boosting", "snap_tree", "snap_svm")
        return 1 if alone or self.options.loss == "hinge" else CORES


def is_balanced(settings: Settings) -> bool:
    """Whether the rivals weigh every class alike."""
    chosen = settings.comparison.balanced
    return settings.growth.class_weight == "balanced" if chosen is None else chosen


def criterion_of(target: Target) -> str:
    """The criterion that suits the target's response, by which each rival chooses its loss."""
    return objective_class(target.task).criteria[0]


def why_unsuitable(target: Target) -> str:
    """What is said of a rival that is not suitable."""
    return f"It is left out, as it cannot be fitted by {objective_class(target.task).loss_name}."


def why_unavailable(kind: Rival, data: Dataset) -> str | None:
    """Why a rival cannot take part here, if it cannot."""
    if not is_suitable(kind, objective_for(data.schema.target)):
        return why_unsuitable(data.schema.target)
    if not kind.startswith("snap"):
        return None
    if is_public():
        return "Snap ML is off on a public server, as its fits would pause every other visitor."
    if find_spec("snapml") is None:
        return "Snap ML is not installed. Add it with: pip install snapml"
    if kind == "snap_svm" and data.weights is not None:
        return "Snap ML's SVM takes no row weights. Use the linear SVM instead."
    return None
