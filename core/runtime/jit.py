"""How kernels are compiled: without the GIL, and cached on disk wherever that is possible."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from .numba_internals import HelperCompiler, KernelCompiler, cache_on_disk, ignore_literals

F = TypeVar("F", bound=Callable[..., Any])

_ENGINE = Path(__file__).parents[1] / "tree"
SOURCES = (
    *sorted(_ENGINE.glob("kernels/*.py")),
    _ENGINE / "split.py",
    _ENGINE.parent / "objective" / "significance.py",
    Path(__file__),
    Path(__file__).with_name("numba_internals.py"),
)
"""All that a kernel may take its helpers, types and constants from, besides its own file."""
_ALWAYS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    return _cached(function)


def in_place(function: F) -> F:
    """A kernel that allocates and returns no array. It counts no references, so it is smaller."""
    return _cached(function, _nrt=False)


def helper(function: F) -> F:
    """Compile a function that only kernels call, and that allocates nothing."""
    return _linked(function)


def inline(function: F) -> F:
    """A helper small and hot enough to be copied into its callers."""
    return _linked(function, forceinline=True)


def _linked(function: F, **options: Any) -> F:
    options |= {"_nrt": False, "no_cpython_wrapper": True}
    dispatcher = njit(function, pipeline_class=HelperCompiler, **_ALWAYS, **options)
    ignore_literals(dispatcher)
    return cast(F, dispatcher)


def _cached(function: F, **options: Any) -> F:
    # numba checks only the kernel's own file for changes, though it calls into the others.
    function.__qualname__ += f"_{_digest(*SOURCES, Path(function.__code__.co_filename))}"
    dispatcher = njit(function, pipeline_class=KernelCompiler, **_ALWAYS, **options)
    cache_on_disk(dispatcher)
    return cast(F, dispatcher)


@cache
def _digest(*files: Path) -> str:
    # The cache records a module's name, which is `core…` in a clone and `treelens.core…` installed.
    return f"{zlib.crc32(b''.join([__name__.encode(), *map(Path.read_bytes, files)])):08x}"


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
