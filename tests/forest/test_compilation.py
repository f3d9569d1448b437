"""The kernels compiled in other ways, each in a process of its own, and their cache."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import vimstab
from tests.forest.shapes import digests
from tests.studies.pinned import STUDIES, digest_of

CHECKED = {"VIMSTAB_CHECKED_KERNELS": "1"}
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
ROOT = Path(__file__).parents[2]


def python(*arguments, cwd=ROOT, **environment):
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=cwd, env=os.environ | environment, text=True)


def test_no_index_leaves_its_array():
    assert json.loads(python("-m", "tests.forest.shapes", **CHECKED)) == digests()


OUTSIDE = """
from typing import NamedTuple
import numpy as np
from numba import njit
from vimstab.forest.kernels.simd.pointers import advanced, pointers
from vimstab.forest.kernels.simd.vectors import first_lane, load

class Struct(NamedTuple):
    cells: np.ndarray

@njit
def touch(struct, read, written, vector):
    cells = advanced(pointers(struct).cells, 2)
    cells[written] = cells[read] + first_lane(load(cells, vector, 4))

for indexes in (-2, 7, 4), (8, 0, 0), (-3, 0, 0), (0, 8, 0), (0, 0, 5):
    try:
        touch(Struct(np.zeros(10)), *indexes)
        print("inside")
    except IndexError:
        print("outside")
"""


def test_the_checked_mode_fails_at_an_index_outside_its_array():
    assert python("-c", OUTSIDE, **CHECKED).split() == ["inside", *["outside"] * 4]


SHARED = """
from vimstab.jit import kernel, not_inlined, short_loop_kernel

@not_inlined
def second(unused, number):
    return number * number

@short_loop_kernel
def one(unused, number):
    return second(unused, number) + second(number, unused)

@kernel
def other(unused, number):
    return second(unused, number)

print(one(2, 3), other(2, 3))
"""


def test_two_kernels_can_share_a_function_that_one_of_them_has_altered(tmp_path):
    (tmp_path / "shared.py").write_text(SHARED)
    assert python(tmp_path / "shared.py", VIMSTAB_CACHE_DIR=str(tmp_path)).split() == ["13", "9"]


on_x86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="AVX2 is x86's")


@on_x86
def test_avx2_gives_the_same_bits():
    assert json.loads(python("-m", "tests.forest.shapes", **AVX2)) == digests()


@on_x86
def test_avx2_gives_the_pinned_forests_the_same_numbers():
    names = [name for name in STUDIES if name.startswith("intrinsic")]
    script = f"from tests.studies.pinned import digest_of; print(*map(digest_of, {names}))"
    assert python("-c", script, **AVX2).split() == [digest_of(name) for name in names]


@pytest.mark.parametrize(
    ("file", "old", "new", "is_compiled_in"),
    [
        ("forest/sums.py", "2.0**34", "2.0**32", True),
        ("forest/kernels/simd/vectors.py", '"fadd"', '"fsub"', True),
        ("forest/kernels/criteria/gini.py", "score * 2", "score * 3", True),
        ("jit.py", '"numpy"', '"python"', True),
        ("forest/cost.py", "import math", "import math  # edited", False),
    ],
)
def test_the_cache_follows_all_that_is_compiled_in(tmp_path, file, old, new, is_compiled_in):
    copy = shutil.copytree(Path(vimstab.__file__).parent, tmp_path / "vimstab")
    script = "from vimstab.forest.growing import grow_trees; print(grow_trees.stats.cache_path)"
    settings = {"cwd": tmp_path, "VIMSTAB_CACHE_DIR": str(tmp_path)}
    before, source = python("-c", script, **settings), (copy / file).read_text()
    assert old in source
    (copy / file).write_text(source.replace(old, new) + "\n")
    assert (python("-c", script, **settings) != before) == is_compiled_in


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    script = (
        "import numpy as np; from vimstab.datasets import encoding as e;"
        "print(e.encode([np.array([[2.5, 1.5]])], 1, 2).codes, e._rank_by_order.stats.cache_path)"
    )
    printed = python("-c", script, VIMSTAB_CACHE_DIR=str(tmp_path / "file" / "cache"))
    assert printed.strip() == "[[1 0]] None"
