"""The settings that follow from a table when work on it starts. Saved work keeps its own."""

from ..data.table import name_as_spelled
from ..prepare.preparation import SINGLE_ROLES
from .study import Study


def with_targets_as_spelled(study: Study) -> Study:
    """Return the study with its targets' names in the table's own letter case."""
    preparation, names = study.settings.preparation, list(study.table().frame.columns)
    if preparation.target is None:
        return study
    target, *others = (
        name_as_spelled(name, names) for name in (preparation.target, *preparation.more_targets)
    )
    return study.set({"preparation.target": target, "preparation.more_targets": others})


def with_declared_weight(study: Study) -> Study:
    """Return the study with the weight that its file declares, unless the settings overrule it."""
    name, preparation = study.as_read().declared_weight, study.settings.preparation
    taken = {
        preparation.target,
        *preparation.more_targets,
        *preparation.used,
        *preparation.group_by,
        *(getattr(preparation, role) for role in SINGLE_ROLES),
    }
    if name is None or name in taken or preparation.weight:
        return study
    return study.set({"preparation.weight": name})
