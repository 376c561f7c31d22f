"""The settings of the contest."""

from core.types import Frozen


class Contest(Frozen):
    C: float = 1.0
