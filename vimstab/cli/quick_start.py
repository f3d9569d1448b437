"""Savings for a process that runs one study and leaves. A small one is mostly imports."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from pydantic import BaseModel


@contextmanager
def quick_imports() -> Iterator[None]:
    # The trees have the cores. Threads of BLAS would spin on them, and stall where one is busy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many lasting objects, and searching them for garbage takes 5% of a small run.
    gc.disable()
    import chardet

    # Its first call unpacks models for a tenth of a second, which another core can do meanwhile.
    Thread(target=chardet.detect, args=[b"sample,class"], daemon=True).start()
    import numpy

    # SciPy copies every name in NumPy, which would load a Fortran parser and `unittest`.
    unused = {"f2py", "testing"} - vars(numpy).keys()
    vars(numpy).update(dict.fromkeys(unused))
    # A run uses few of the models. Not for a server, whose threads would race to build them.
    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        for name in unused:
            delattr(numpy, name)
        gc.freeze()
        gc.enable()
