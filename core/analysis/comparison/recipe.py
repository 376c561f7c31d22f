"""The rivals, and for each the settings that shape it and no others."""

from importlib.util import find_spec

from ...data.schema import Task
from ...runtime.limits import is_public
from ...settings import Settings
from ...settings.contest import Contest, Rival
from ...tree.growth import Growth
from ...types import Frozen

NAMES: dict[Rival, str] = {
    "linear_svm": "Linear SVM",
    "kernel_svm": "Kernel SVM",
    "forest": "Random forest",
    "sklearn_tree": "scikit-learn tree",
    "snap_tree": "Snap ML tree",
    "snap_svm": "Snap ML SVM",
}
_TREE = {"criterion", "max_depth", "min_samples_leaf", "min_samples_split", "max_leaf_nodes"}
_READS: dict[Rival, set[str]] = {
    "linear_svm": {"C", "loss", "intercept", "scaling", "tune", "tune_seconds"},
    "kernel_svm": {"C", "kernel", "gamma", "degree", "scaling", "tune", "tune_seconds"},
    "forest": set(),
    "sklearn_tree": {"scaling"} | _TREE,
    "snap_tree": {"scaling", "max_depth", "min_samples_leaf"},
    "snap_svm": {"C", "loss", "intercept", "scaling"},
}


class Recipe(Frozen):
    """What a rival does not read stays at its default, so that changing it refits nothing."""

    rival: Rival
    contest: Contest = Contest()
    growth: Growth = Growth()
    seed: int = 0

    @staticmethod
    def of(rival: Rival, settings: Settings) -> "Recipe":
        contest = settings.contest
        reads = _READS[rival] - ({"degree"} if contest.kernel == "rbf" else set())
        reads -= {"C", "gamma"} if contest.tune and "tune" in reads else {"tune_seconds"}
        chosen = contest.model_dump(include=reads) | {"balanced": is_balanced(settings)}
        return Recipe(
            rival=rival,
            contest=Contest(**{"scaling": "none"} | chosen),
            growth=Growth(**settings.growth.model_dump(include=reads)),
            seed=settings.preparation.seed,
        )

    @property
    def name(self) -> str:
        return NAMES[self.rival]


def is_balanced(settings: Settings) -> bool:
    """Whether the rivals weigh every class alike."""
    chosen = settings.contest.balanced
    return settings.growth.class_weight == "balanced" if chosen is None else chosen


def obstacle(rival: Rival, task: Task) -> str | None:
    """Why a rival cannot take part here, if it cannot."""
    if not rival.startswith("snap"):
        return None
    if is_public():
        return "Snap ML is off on a public server, as its fits would pause every other visitor."
    if find_spec("snapml") is None:
        return "Snap ML is not installed. Add it with: pip install snapml"
    if rival == "snap_svm" and task == "regression":
        return "Snap ML has no SVM for regression."
    return None
