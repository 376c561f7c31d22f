"""All of Treelens's logic. The names below are its Python interface: see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .runtime.version import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from .errors import UserError
    from .estimators import TreeClassifier, TreeRegressor
    from .library.estimator_model import from_sklearn
    from .library.model import Model, fit, load, training_rows

__all__ = [
    "Model",
    "TreeClassifier",
    "TreeRegressor",
    "UserError",
    "fit",
    "from_sklearn",
    "load",
    "training_rows",
]

_MODULES = {
    "UserError": ".errors",
    "TreeClassifier": ".estimators",
    "TreeRegressor": ".estimators",
    "from_sklearn": ".library.estimator_model",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that each command loads only what it needs.
    if name in __all__:
        return getattr(import_module(_MODULES.get(name, ".library.model"), __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
