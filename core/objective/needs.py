"""What a setting can need of the objective, in order to have an effect."""

from ..declaration import Need

CLASSES = Need("classes", lambda objective: objective.predicts_classes)
TWO_CLASSES = Need(
    "two classes",
    lambda objective: (objective.target.two_classes or objective.target).positive is not None,
)
CUTOFF = Need("two classes", lambda objective: objective.has_cutoff)
ONE_SCALE = Need("two classes or a number", lambda objective: objective.has_one_scale)
MONOTONE = Need(
    "two classes, or a number that is no time to an event",
    lambda objective: objective.has_one_scale and objective.allows_monotone,
)


def role_need(role: str) -> Need:
    """That the objective reads a column with this role, such as `event`."""
    return Need(f"a table with the {role} column named", lambda objective: role in objective.roles)
