"""The installed package. Its public names are those of `treelens.core`."""

from typing import Any

from . import core

__all__ = core.__all__


def __dir__() -> list[str]:
    return dir(core)


def __getattr__(name: str) -> Any:
    return getattr(core, name)
