"""Editing the current tree: the changes of settings, their prices, and edits that no longer hold.

An edit changes its own node and what lies below it, and nothing else.
"""

import hashlib
from typing import Any, NamedTuple

from ..analysis.fitting import Fit, fit_tree
from ..analysis.splits import editing
from ..analysis.splits.editing import Draft, Edits, Gains, Price, Request
from ..errors import UserError
from ..settings import Changes
from ..tree import monotone
from ..tree.apply_edits import fixed_nodes_for, place
from ..tree.edits import Edit, NamedSplit, Subtree, is_frozen
from ..tree.standing_edits import as_they_stand, is_as_made
from . import scores
from .document import Document
from .results import result
from .study import Study

_SIZE = ("prune", "alpha", "leaves")
HIGHEST_RESERVED_NUMBER = 63
"""Through an edit, pruned nodes keep their segment numbers up to this one. If they kept all of
them, the edit's new nodes would get very large numbers."""


@result("Preparing the edit", Study.model, "edits")
def draft(study: Study, request: Request) -> Draft:
    return editing.draft(study.fit(), study.model(), study.settings.edits, request)


def apply_edit(study: Study, request: Request) -> Changes:
    """The changes of settings that make an edit, even if it discards earlier edits."""
    changes = _changes_for(study, request)
    if not changes:
        return changes
    model, path = study.model(), request.path
    if path and editing.outside(study.set(changes).model(), path) != editing.outside(model, path):
        # A limit on leaves or a random search lets an edit change other branches, so pin those.
        *earlier, edit = changes["edits"]
        changes["edits"] = (*earlier, edit.replace(rest=Subtree.of(model.tree, model.schema)))
    return changes | {"numbering": _numbering(study)}


def keep_edits(study: Study, kept: Edits) -> Changes:
    """The changes that keep only some edits. With none, alpha and the numbering are released."""
    changes = {"edits": kept, "numbering": _numbering(study) if kept else ()}
    bare = study.set(changes)
    if not kept and isinstance(bare.settings.alpha, float) and bare.settings.alpha:
        for rule in ("best", "1se"):
            chosen = bare.settings.replace(alpha=rule)
            if editing.steady_alpha(bare.fit(), chosen) == bare.settings.alpha:
                return changes | {"alpha": rule}
    return changes


def edit_ids(edits: Edits) -> list[str]:
    """An id for each edit, which outlasts its reason, its columns' names and the other edits."""
    ids: list[str] = []
    for edit in edits:
        nameless = edit.renamed(lambda _: "").replace(reason="", left_out=0)
        digest = hashlib.sha256(nameless.key.encode()).hexdigest()[:12]
        ids.append(f"{digest}-{sum(earlier.startswith(digest) for earlier in ids)}")
    return ids


def _by_id(edits: Edits) -> dict[str, Edit]:
    return dict(zip(edit_ids(edits), edits, strict=True))


def with_reason(document: Document, edit_id: str, reason: str) -> Changes:
    """The change that gives a reason to the edit of this id."""
    edits = _by_id(document.settings.edits)
    if edit_id not in edits:
        raise UserError("That edit is no longer in the tree, so it cannot take a reason.")
    edits[edit_id] = edits[edit_id].replace(reason=reason)
    return {"edits": list(edits.values())}


def without_edit(study: Study, edit_id: str) -> Draft:
    """The edits without the one of this id, and those built on it. Asking twice drops no other."""
    edits = study.settings.edits
    unwanted = _by_id(edits).get(edit_id)
    return editing.without(edits, unwanted) if unwanted else Draft(edits)


@result(None, Study.model, "edits")
def standing_edits(study: Study) -> list[Edit | None]:
    """Each edit as it stands in the current tree, or None where nothing is left of it."""
    return as_they_stand(study.settings.edits, study.model())


def price_of(study: Study, position: int) -> Price | Gains:
    """What an edit costs, given those before it. If later ones changed it, what it gains now."""
    standing = standing_edits(study)[position]
    if standing and not is_as_made(study.settings.edits[position], standing):
        return Gains.of(standing, study.fit())
    so_far = study.settings.replace(edits=study.settings.edits[: position + 1])
    return price(study.with_settings(so_far), position)


def preview_price(study: Study, request: Request) -> Price | None:
    """What an edit would cost. None if it would change nothing."""
    changes = _changes_for(study, request)
    return price(study.set(changes), len(changes["edits"]) - 1) if changes else None


@result("Cross-validating the edit", Study.prepared, *Study.fit.reads, *_SIZE, "metric", each=str)
def price(study: Study, position: int) -> Price:
    """What the last edit costs in cross-validation. `position` only keys the stored result.

    Splits that the edit pins are pinned both before and after it. Pinning alone raises the score,
    as those splits were chosen on all the folds, and the edit should not get the credit.
    """
    train, settings = study.prepared().train, study.settings
    *earlier, edit = settings.bare_edits
    if edit.subtree and edit.was:
        earlier.append(edit.replace(subtree=edit.subtree.with_splits(edit.was)))
    elif edit.path and edit.path[:-1] not in fixed_nodes_for(train, earlier)[0]:
        above = {"path": edit.path[:-1], "route": edit.route[:-1], "split": edit.route[-1]}
        earlier.append(edit.replace(action="grow", subtree=None, **above))

    def fitted(one: Study) -> Fit:
        # Storing these fits would push out the current one.
        return one.fit() if Study.fit.ready(one) else fit_tree(train, one.settings)

    before, after = fitted(study.with_settings(settings.replace(edits=earlier))), fitted(study)
    return Price.of(edit, before, after, settings)


class StaleEdits(NamedTuple):
    """Edits that no longer apply in full to the data and the settings, by their position."""

    void: dict[int, str]
    """Those with no effect, and why."""
    cut_short: dict[int, list[NamedSplit]]
    """Those that have lost splits since they were made or last accepted, and those splits."""

    def __bool__(self) -> bool:
        return bool(self.void or self.cut_short)


def stale_edits(study: Study) -> StaleEdits:
    return _stale_edits(study) if study.settings.edits else StaleEdits({}, {})


@result("Checking the edits", Study.prepared, "bare_edits")
def _stale_edits(study: Study) -> StaleEdits:
    train, edits = study.prepared().train, study.settings.bare_edits
    void = fixed_nodes_for(train, edits)[1]
    lost = {
        at: place(e, train).left_out for at, e in enumerate(edits) if e.subtree and at not in void
    }
    return StaleEdits(
        void, {at: gone for at, gone in lost.items() if len(gone) > edits[at].left_out}
    )


def broken_effects(study: Study) -> list[str]:
    """The columns whose monotone effect the edits break."""
    growth = study.settings.growth
    may_break = study.settings.edits and (growth.increasing or growth.decreasing)
    return _broken_effects(study) if may_break else []


@result("Checking the monotone effects", Study.model)
def _broken_effects(study: Study) -> list[str]:
    model = study.model()
    return monotone.broken_effects(model.tree, model.schema, study.settings.growth)


def accept_stale_edits(study: Study) -> Changes:
    """Drop the void edits, and keep the others as they now are."""
    void, cut_short = stale_edits(study)
    return {
        "edits": [
            edit.replace(left_out=len(cut_short[at])) if at in cut_short else edit
            for at, edit in enumerate(study.settings.edits)
            if at not in void
        ]
    }


def _numbering(study: Study) -> tuple[int, ...]:
    """Numbers follow the order of pruning, which an edit changes all over the tree."""
    return scores.unpruned(study).numbering_up_to(
        max(HIGHEST_RESERVED_NUMBER, study.model().numbers.max())
    )


def _changes_for(study: Study, request: Request) -> dict[str, Any]:
    """The new edits, with the alpha in force in place of a rule that would choose the size anew."""
    settings, edits = study.settings, draft(study, request).edits
    if edits == settings.edits:
        return {}
    is_chosen = settings.prune and (settings.leaves or isinstance(settings.alpha, str))
    if not is_chosen or is_frozen(edits, study.prepared().train):
        return {"edits": edits}
    return {"edits": edits, "alpha": editing.steady_alpha(study.fit(), settings)}
