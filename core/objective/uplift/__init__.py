"""Who responds? A node predicts the effect of a randomised treatment: treated less control."""

from .arms import is_experiment
from .objective import Uplift

__all__ = ["Uplift", "is_experiment"]
