"""Loading Snap ML, which is optional."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from types import ModuleType


def load_snapml() -> ModuleType:
    """On a thread of its own, as it makes the thread that loads it round tiny floats to zero."""
    with ThreadPoolExecutor(1) as aside:
        return aside.submit(import_module, "snapml").result()
