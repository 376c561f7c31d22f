"""How kernels are compiled: without the GIL, and cached on disk wherever that is possible."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

_SOURCES = [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))]
# The cache records a module's name, which is `core…` in a clone and `treelens.core…` installed.
_SOURCE_DIGEST = f"{zlib.crc32(b''.join([__name__.encode(), *_SOURCES])):08x}"
_OUTER: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {**_OUTER, "_nrt": False, "no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    # numba checks only the kernel's own file for changes, though it calls into the others.
    function.__qualname__ += f"_{_SOURCE_DIGEST}"
    try:
        return cast(F, njit(function, cache=True, **_OUTER))
    except RuntimeError:  # Nowhere to write the cache: compile in each process instead.
        return cast(F, njit(function, **_OUTER))


def helper(function: F) -> F:
    """Compile a function that only kernels call, and that allocates nothing.

    Without reference counting, passing it an array costs no atomic operations.
    """
    return cast(F, njit(function, **_INNER))


def inline(function: F) -> F:
    """A helper small and hot enough to be copied into its callers."""
    return cast(F, njit(function, forceinline=True, **_INNER))


class _Compilations(event.Listener):
    running = 0

    def on_start(self, _: event.Event) -> None:
        self.running += 1

    def on_end(self, _: event.Event) -> None:
        self.running -= 1


_compilations = _Compilations()
event.register("numba:compile", _compilations)


def is_compiling() -> bool:
    """Whether a kernel is being compiled now, as opposed to loaded from the cache."""
    return _compilations.running > 0
