"""The second process of a first fit must compile what the first will then ask for."""

import subprocess
import sys
from pathlib import Path

SCRIPT = """
import sys, numba, core
from core.analysis.precompile import use_all_but_the_search

def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith("core.")]
    kernels = [k for m in modules for k in vars(m).values() if numba.extending.is_jitted(k)]
    called = [k for k in kernels if not k.targetoptions.get("no_cpython_wrapper")]
    return {(k.py_func.__name__, signature) for k in called for signature in k.signatures}

use_all_but_the_search()
ahead = loaded()
core.fit("core/data/examples/heart.csv", "diagnosis").segments()
print(*sorted(name for name, _ in loaded() - ahead))
"""


def test_only_the_search_is_left_to_compile():
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=root, capture_output=True, check=True)
    assert done.stdout.split() == [b"scan"]
