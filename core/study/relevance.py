"""Whether a setting has any effect on what is open."""

from ..declaration import Need
from ..objective import objective_for
from ..objective.base import Objective
from ..settings.catalog import Setting
from ..settings.relevance import lacking, overruling
from .document import Document
from .study import Study


def has_effect(setting: Setting, document: Document) -> bool:
    """Whether a setting can change anything, given the other settings and what is predicted."""
    settings = document.settings
    inputs = ["test_file"] if isinstance(document, Study) and document.source.test else []
    if overruling(setting, settings, inputs) or lacking(setting, settings):
        return False
    return unmet_need(setting, document) is None


def unmet_need(setting: Setting, document: Document) -> Need | None:
    """What the objective would need for a setting to have an effect. None if it has that."""
    need = setting.only_for
    return need if need and not need.is_met(_objective(document)) else None


def suited_choices(setting: Setting, document: Document) -> list[str]:
    """Those of a setting's choices that suit what is predicted."""
    choices = list(setting.labels())
    if setting.suited is None:
        return choices
    suited = setting.suited(_objective(document))
    return [choice for choice in choices if choice in suited]


def _objective(document: Document) -> Objective:
    """It grows no tree to find it."""
    if isinstance(document, Study):
        return objective_for(document.prepared().schema.target)
    return document.model().objective
