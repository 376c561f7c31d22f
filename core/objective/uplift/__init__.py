"""Who responds? A node predicts the effect of a randomised treatment: treated less control."""

from .objective import Uplift

__all__ = ["Uplift"]
