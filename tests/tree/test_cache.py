"""Compiling and caching. These fail if the private parts of numba that we use change."""

import gc
import importlib.util
import inspect
import pkgutil
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from core.runtime import jit
from core.runtime.numba_internals import awaits_caching
from core.tree import kernels

SOURCE = """
from core.runtime.numba_internals import leading_zeros, trailing_zeros
from core.runtime.jit import kernel

@kernel
def zeros(bits):
    return 100 * leading_zeros(bits) + trailing_zeros(bits)
"""


@pytest.fixture
def is_compiled_anew(tmp_path, monkeypatch):
    """Imports and runs a kernel as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "", raising=False)
    (tmp_path / "bits.py").write_text(SOURCE)

    def run():
        jit._digest.cache_clear()
        spec = importlib.util.spec_from_file_location("bits", tmp_path / "bits.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "bits", module)
        spec.loader.exec_module(module)
        was_awaited = awaits_caching(module.zeros)
        assert module.zeros(np.int64(0b11000)) == 5903
        assert not awaits_caching(module.zeros)
        assert module.zeros.stats.cache_misses or not was_awaited
        return bool(module.zeros.stats.cache_misses)

    return run


def flip_a_byte(data):
    middle = len(data) // 3
    return data[:middle] + bytes([data[middle] ^ 0xFF]) + data[middle + 1 :]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbi", lambda data: data[:-30]),
        ("*.nbc", lambda data: data[:200]),
        ("*.nbc", flip_a_byte),
    ],
)
def test_a_damaged_file_is_compiled_anew_and_mended(is_compiled_anew, tmp_path, pattern, damage):
    assert [is_compiled_anew(), is_compiled_anew()] == [True, False]
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert [is_compiled_anew(), is_compiled_anew()] == [True, False]


def test_a_change_to_a_shared_source_compiles_anew(is_compiled_anew, tmp_path, monkeypatch):
    shared = tmp_path / "shared.py"
    shared.write_text("ABSENT = -1")
    monkeypatch.setattr(jit, "SOURCES", (*jit.SOURCES, shared))
    assert [is_compiled_anew(), is_compiled_anew()] == [True, False]
    shared.write_text("ABSENT = -2")
    assert is_compiled_anew()


def test_a_helper_is_compiled_once_and_only_into_its_kernel():
    @jit.helper
    def double(value):
        return 2 * value

    total = numba.njit(lambda: double(1) + double(2), pipeline_class=jit.KernelCompiler)
    assert total() == 6
    (compiled,) = double.overloads.values()
    assert not compiled.library._compiled
    assert "noinline" in compiled.library.get_llvm_str()
    assert gc.isenabled()


def test_kernels_take_nothing_from_a_file_that_the_digest_misses():
    root = Path(kernels.__file__).parents[2]
    names = [
        ".".join(file.relative_to(root.parent).with_suffix("").parts)
        for file in root.rglob("*.py")
        if "jit import" in file.read_text(encoding="utf-8")
    ]
    assert len(names) > len(list(pkgutil.iter_modules(kernels.__path__))) / 2
    for module in map(importlib.import_module, names):
        covered = {*jit.SOURCES, Path(module.__file__)}
        text = "".join(file.read_text(encoding="utf-8") for file in covered)
        assigned = {
            word
            for line in text.splitlines()
            if line[:1].isalpha() or line[:1] == "_"
            if " = " in line
            for word in line.partition(" = ")[0].replace(":", ",").split(", ")
        }
        for function in filter(numba.extending.is_jitted, vars(module).values()):
            for name, used in inspect.getclosurevars(function.py_func).globals.items():
                source = getattr(used, "py_func", used)
                if inspect.isfunction(source) or getattr(source, "_fields", None):
                    assert Path(inspect.getfile(source)) in covered, name
                elif not inspect.ismodule(source) and function.__module__ == module.__name__:
                    assert name in assigned, name
