"""Adding a tree that was searched harder, and setting it against the greedy tree of its size."""

from itertools import count

from ..analysis.harder import READABLE_LEAVES, UNREADABLE_LEAVES, Gain, Readable, gain_of
from ..errors import UserError
from ..objective import objective_class
from ..settings import Settings
from ..tree.criteria import Criterion
from ..tree.edits import is_frozen
from ..tree.harder import MOST_LEAVES, why_unavailable
from ..tree.splitters import SPLITTERS
from . import scores, trees
from .results import result
from .study import Study


def is_harder(study: Study) -> bool:
    return study.settings.growth.search == "harder"


def reason_not_to_search(study: Study) -> str | None:
    """Why searching harder is not possible or would give nothing new, or else None."""
    if reason := why_unavailable(study.fit().search.criterion):
        return reason
    if not (splitter := SPLITTERS[study.settings.growth.method]).searches_thresholds:
        return f"The harder search does not work with {splitter.label}."
    if is_frozen(study.settings.edits, study.prepared().train):
        return "The tree is frozen. Unfreeze it on Explore first."
    if study.model().tree.n_leaves < 2:
        return "A tree of one leaf has no split to choose. Make it larger first."
    if is_harder(study) and not study.step:
        return "This tree has been searched harder. Prune it to search again at a smaller size."
    return None


def check_harder_trees(study: Study) -> None:
    """Raise a UserError if any of the trees was searched harder, and the task rules that out."""
    objective = objective_class(study.prepared().schema.target.task)
    for name, tree in study.settings.trees.items():
        criterion = Criterion.named(objective.criterion(tree.growth.criterion))
        if tree.growth.search == "harder" and why_unavailable(criterion):
            raise UserError(
                f"The harder search does not work on the {criterion.label}, so first remove the "
                f"tree “{name}”."
            )


def with_harder_tree(study: Study) -> Settings:
    """With a harder tree of this size as the current one, and this tree as an alternative."""
    settings, size = study.settings, min(study.model().tree.n_leaves, MOST_LEAVES)
    if is_harder(study) and not study.step:
        return settings
    wanted = settings.set(
        {"growth.search": "harder", "growth.max_leaf_nodes": max(size, 2), "alpha": "best"}
        | {"prune": size < 2, "leaves": 1 if size < 2 else None}
    )
    for name, tree in settings.trees.items():
        if (
            tree.replace(name=settings.name, tree_id=settings.tree_id)
            == wanted.trees[settings.name]
        ):
            return settings.switched(name)
    # The name gives no size, which pruning and edits would make untrue.
    names = (f"Harder {number}" if number > 1 else "Harder" for number in count(1))
    name = next(name for name in names if name not in settings.trees)
    copy = trees.copied(settings)
    return wanted.replace(name=name, tree_id=copy.tree_id, alternatives=copy.alternatives)


def resolve_harder_search(study: Study) -> Study:
    """If the settings ask to search harder, do so at the size that the greedy tree has."""
    if not is_harder(study):
        return study
    return study.with_settings(with_harder_tree(study.set({"growth.search": "greedy"})))


def gain(study: Study) -> Gain | None:
    """The gain over the greedy tree. None for a greedy tree, or if edits pin the splits."""
    is_held = any(edit.rest or edit.subtree for edit in study.settings.edits)
    return _gain(study) if is_harder(study) and not is_held else None


@result("Comparing with the greedy tree", Study.model)
def _gain(study: Study) -> Gain | None:
    size = study.model().tree.n_leaves
    size = size if study.step else max(size, study.settings.growth.max_leaf_nodes or 0)
    greedy = study.with_settings(study.settings.greedy.set({"prune": True, "leaves": size}))
    fits, settings = (study.fit(), greedy.fit()), (study.settings, greedy.settings)
    return gain_of(fits, settings, study.rows("test"))


@result(None, scores.sizes)
def readable(study: Study) -> Readable | None:
    """A readable size to offer. None if the best is small already, or edits pin more leaves."""
    fit, sizes = study.fit(), scores.sizes(study)
    steps = [fit.path.within(READABLE_LEAVES), fit.best]
    small, best = fit.path.leaves[steps].tolist()
    if sizes is None or best < UNREADABLE_LEAVES or not 1 < small <= READABLE_LEAVES:
        return None
    own, other = sizes.held_out[sizes.steps.searchsorted(steps)].tolist()
    return Readable(steps[0], (small, best), sizes.metric.name, (own, other))
