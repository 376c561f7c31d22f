"""All of Treelens's logic. `TreeClassifier` and `TreeRegressor` are its public Python interface."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .estimators import TreeClassifier, TreeRegressor

__version__ = "0.2.0"
__all__ = ["TreeClassifier", "TreeRegressor"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that commands which fit nothing start without scikit-learn.
    if name in __all__:
        from . import estimators

        return getattr(estimators, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
