"""Pointers, vectors and bit instructions, which LLVM has and Numba does not expose."""
