"""Numba's options, in one place. No fastmath: reassociated sums differ between processors."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, cast

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys

from vimstab.cache_folder import cache_folder

#: For tests: kernels raise IndexError at an index outside its array, and are slower.
CHECKED = os.environ.get("VIMSTAB_CHECKED_KERNELS") == "1"

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "boundscheck": CHECKED}
_config: Any = numba.config


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls, and keep the machine code on disk if it can be."""
    return _cached(function, Compiler)


def short_loop_kernel[F: Callable[..., Any]](function: F) -> F:
    """As `kernel`, for code whose loops mostly run a few times, and that has its own vectors."""
    return _cached(function, _ShortLoopCompiler)


def _cached[F: Callable[..., Any]](function: F, compiler: type) -> F:
    dispatcher: Any = numba.njit(pipeline_class=compiler, **_OPTIONS)(function)
    # Left to itself, Numba would fall back on a folder that ignores the key, or raise.
    if folder := cache_folder("kernels", _cache_key(function.__module__)):
        callers_folder, _config.CACHE_DIR = _config.CACHE_DIR, folder
        try:
            dispatcher._cache = _Cache(function)
        finally:
            _config.CACHE_DIR = callers_folder
    return cast(F, dispatcher)


class _CacheEntries(CompileResultCacheImpl):
    def reduce(self, compiled: Any) -> tuple[Any, ...]:
        """Less the globals of Numba's own functions, which no kernel reads and are slow to load."""
        *parts, scopes = super().reduce(compiled)
        ours = (scope for scope in scopes if not scope.globals["__name__"].startswith("numba."))
        return *parts, tuple(ours)


class _Cache(FunctionCache):
    _impl_class = _CacheEntries

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would ready its compiler first, which takes a third of a second."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call, into each caller."""
    return _for_kernels(function, forceinline=True, pipeline_class=_IrOnlyCompiler)


def not_inlined[F: Callable[..., Any]](function: F) -> F:
    """As `inlined`, for a hot loop that needs every register. Within a large kernel it spills."""
    return _for_kernels(function, forceinline=False, pipeline_class=_NotInlinedCompiler)


def _for_kernels[F: Callable[..., Any]](function: F, **options: Any) -> F:
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(**options, **_OPTIONS)(function))


class _IrOnlyLibrary(JITCodeLibrary):
    """Holds an inlined function as LLVM's IR, for the kernel that calls it to optimise.

    Numba would optimise it and make its machine code, and again within each of its callers,
    which takes 70% longer for the forest.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """With no machine code, there is nowhere to note the function's globals."""
        return SimpleNamespace(set_env=lambda *_: None)


class _IrOnlyCompiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _IrOnlyLibrary(self.state.targetctx.codegen(), "inlined")


class _NotInlinedLibrary(_IrOnlyLibrary):
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration:
                function.attributes.add("noinline")
        super().add_ir_module(module)


class _NotInlinedCompiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _NotInlinedLibrary(self.state.targetctx.codegen(), "not inlined")


class _ShortLoopLibrary(JITCodeLibrary):
    """Leaves loops as written.

    LLVM would unroll each and add a second loop for the remainder, whose end is mispredicted too.
    Without that, most trees grow 5 to 10% faster.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                # LLVM may then drop the fields of its arguments that it does not read. So it needs
                # a name of its own, or another kernel's call would be bound to the altered copy.
                function.linkage = llvm.Linkage.internal
                function.name += ".internal"
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_unrolling = tuning.loop_interleaving = False
        tuning.loop_vectorization = tuning.slp_vectorization = False
        passes = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes.getModulePassManager().run(self._final_module, passes)


class _ShortLoopCompiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _ShortLoopLibrary(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()


def read_only(array: np.ndarray) -> np.ndarray:
    """A view of one type whether or not the array is a mapped file, so a kernel compiles once."""
    view = np.ascontiguousarray(array).view(np.ndarray)
    view.flags.writeable = False
    return view


@cache
def _cache_key(module: str) -> str:
    """Numba notices edits to a kernel's own file only, so key by all else that is compiled in."""
    digest = hashlib.sha256(repr(CHECKED).encode())
    for part in _compiled_in(sys.modules[module], set()):
        digest.update(part)
    return digest.hexdigest()[:16]


def _compiled_in(module: ModuleType, seen: set[str]) -> Iterator[bytes]:
    """A module's source and constants, then those of the modules whose compiled code it uses."""
    seen.add(module.__name__)
    yield Path(str(module.__file__)).read_bytes()
    for name, value in list(vars(module).items()):
        if name.startswith("__"):
            continue
        if isinstance(value, int | float | str | tuple | np.generic):
            yield f"{name}={value!r}".encode()
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif (home := _home(value)) and home not in seen:
            yield from _compiled_in(sys.modules[home], seen)


def _home(value: object) -> str | None:
    """The module of ours that defines a value, if a kernel could hold the value."""
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    if not isinstance(home, str) or not home.startswith("vimstab."):
        return None
    is_struct = isinstance(value, type) and issubclass(value, tuple)
    is_compiled = type(value).__module__.startswith("numba.")
    return (
        home
        if is_struct or is_compiled or home == __name__ or isinstance(value, ModuleType)
        else None
    )
