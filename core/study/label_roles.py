"""Changes to a role whose column holds labels, such as the treatment."""

from collections.abc import Mapping

from ..objective import objective_class, task_with_roles
from ..prepare.experiment import labels_of
from ..prepare.preparation import ROLE_CHOICES, Role
from ..settings import Changes, Settings
from .study import Study
from .update_settings import set_role

_ABOUT_TWO_CLASSES = ("positive", "positive_above", "positive_labels")


def give_role(study: Study, name: str, role: Role) -> Settings:
    """As `set_role`, with a first choice of labels. A task ends when it loses such a column."""
    before, settings = study.prepared().roles[name], set_role(study, name, role)
    if before == role or not {before, role} & ROLE_CHOICES.keys():
        return settings
    changes: Changes = {"task": None}
    if role in ROLE_CHOICES:
        objective = objective_class(task_with_roles([role]))
        changes = {"task": objective.task} | objective.first_choices(labels_of(study.table(), name))
        for field in _ABOUT_TWO_CLASSES if objective.takes_two_classes else ():
            changes[field] = getattr(study.settings.preparation, field)
    return settings.replace(preparation=settings.preparation.replace(**changes))


def label_columns(study: Study, role: Role) -> list[str]:
    """The columns that could have such a role."""
    roles = study.prepared().roles
    return [
        column.name
        for column in study.table().columns
        if roles[column.name] in ("predictor", "unused", role)
        and (column.kind == "category" or column.whole)
    ]


def choose_label(now: Mapping[str, str], field: str, label: str) -> Changes:
    """The change that gives a setting a label. Another that has it `now` gets this one's."""
    labels = {name: now[field] if own == label else own for name, own in now.items()}
    return {f"preparation.{name}": own for name, own in (labels | {field: label}).items()}
