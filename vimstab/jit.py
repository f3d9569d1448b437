"""Numba's options, in one place. No fastmath: reassociated sums differ between processors."""

import hashlib
import inspect
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_config: Any = numba.config


def cache_root() -> Path:
    return Path(os.environ.get("VIMSTAB_CACHE_DIR") or user_cache_path("vimstab"))


@cache
def _cache_folder(package: Path) -> str:
    """Numba misses edits to a kernel's callees in other files, so key by all of them."""
    sources = [path.read_bytes() for path in sorted(package.glob("*.py"))]
    kernels = [source for source in sources if re.search(rb"from (numba|vimstab.jit)", source)]
    digest = hashlib.sha256(b"".join([Path(__file__).read_bytes(), *kernels]))
    return str(cache_root() / "kernels" / digest.hexdigest()[:16])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    callers_folder = _config.CACHE_DIR
    _config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent)
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        _config.CACHE_DIR = callers_folder


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call, into each caller."""
    options: dict[str, Any] = {
        "forceinline": True,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
    }
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def read_only(array: np.ndarray) -> np.ndarray:
    """A view of one type whether or not the array is a mapped file, so a kernel compiles once."""
    view = np.ascontiguousarray(array).view(np.ndarray)
    view.flags.writeable = False
    return view
