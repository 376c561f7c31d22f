"""All that we use of numba's private parts: its cache, its libraries, and three instructions."""

import gc
import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from llvmlite import ir
from numba.core import caching, cgutils, codegen, compiler, types
from numba.core.runtime import rtsys
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros


@intrinsic
def _prefetch(_: Any, array: Any) -> Any:
    """Start to load an array's first bytes into the cache. No address is an error."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
        address = builder.bitcast(data, cgutils.voidptr_t)
        builder.call(function, [address, to_read, keep_close, is_data])

    return types.void(array), emit


prefetch: Any = _prefetch


class _KernelLibrary(codegen.JITCodeLibrary):
    """Optimised once, when all its helpers are linked in. numba would do it three times."""

    def add_ir_module(self, ir_module: Any) -> None:
        for function in ir_module.functions:
            if function.name.startswith("_ZN7cpython"):  # It only unpacks Python's arguments.
                function.attributes.update(("noinline", "optnone"))
        super().add_ir_module(ir_module)

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:  # So unused arguments can be dropped.
            if function.linkage.name == "linkonce_odr" and "noinline" in str(
                list(function.attributes)
            ):
                function.linkage = "internal"
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _HelperLibrary(codegen.JITCodeLibrary):
    """Only ever linked into others. numba would make machine code of it, and of all it calls.

    Unless it asks to be inlined it never is, as loops lose their registers in a huge function.
    """

    def add_ir_module(self, ir_module: Any) -> None:
        for function in ir_module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(ir_module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, env: None)


class KernelCompiler(compiler.Compiler):
    library: Any = _KernelLibrary

    def compile_extra(self, func: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # A compiler makes millions of objects, and would have them swept many times.
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()


class HelperCompiler(KernelCompiler):
    library = _HelperLibrary


def ignore_literals(dispatcher: Any) -> None:
    """Compile a helper once for its types. numba would do it again for each constant argument."""
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(
        tuple(map(types.unliteral, args)), kws
    )


def cache_on_disk(dispatcher: Any) -> None:
    """Like `cache=True`, but a damaged file is compiled anew, and a full disk does no harm."""
    with suppress(RuntimeError):  # Nowhere to write: compile in each process instead.
        dispatcher._cache = _Cache(dispatcher.py_func)


def awaits_caching(dispatcher: Any) -> bool:
    """Whether a kernel has a cache on disk, and nothing in it yet."""
    cache = dispatcher._cache
    return isinstance(cache, _Cache) and not cache._cache_file._load_index()


class _Cache(caching.FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, and SciPy's linear algebra with it.
        # Finished machine code needs only the allocator.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles(caching.IndexDataCacheFile):
    """Machine code ends in its checksum, as damage that unpickles would otherwise be run."""

    def _dump(self, obj: Any) -> bytes:
        data: bytes = super()._dump(obj)
        return data + _checksum(data)

    def _load_data(self, name: str) -> Any:
        data = Path(self._data_path(name)).read_bytes()
        return pickle.loads(data) if data[-4:] == _checksum(data[:-4]) else None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # A damaged pickle can raise anything.
            return {}


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "big")
