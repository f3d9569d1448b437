"""Numba's options, in one place. No fastmath: reassociated sums differ between processors."""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def cache_root() -> Path:
    return Path(os.environ.get("VIMSTAB_CACHE_DIR") or user_cache_path("vimstab"))


@cache
def _cache_folder(package: Path) -> str:
    """Numba misses edits to a kernel's callees in other files, so key by all of them."""
    sources = [path.read_bytes() for path in sorted(package.glob("*.py"))]
    kernels = [source for source in sources if b"from vimstab.jit import" in source]
    digest = hashlib.sha256(b"".join([Path(__file__).read_bytes(), *kernels]))
    return str(cache_root() / "kernels" / digest.hexdigest()[:16])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    callers_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent)
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = callers_folder
