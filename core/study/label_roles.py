"""The choices for a role whose column holds labels, such as the treatment."""

from collections.abc import Mapping

from ..prepare.preparation import Role
from ..settings import Changes
from .study import Study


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
