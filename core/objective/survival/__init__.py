"""How soon? A node has a Kaplan–Meier curve, and predicts the risk of the event by a horizon."""

from .objective import Survival

__all__ = ["Survival"]
