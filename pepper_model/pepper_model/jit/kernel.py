"""The decorator that compiles a function with Numba.

A kernel allocates no memory and keeps its state in records (`pepper_model.jit.record`), so the same source compiles
for the CPU and for CUDA. With `NUMBA_DISABLE_JIT=1`, kernels run as plain Python.
"""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

from pepper_model.jit.cache import get_cache_directory

Function = TypeVar("Function", bound=Callable[..., Any])


def compile_kernel(function: Function, parallel: bool = False) -> Function:
    """Return a version of `function` that is compiled on its first call and cached on disk.

    Args:
        function: A function in Numba's nopython subset.
        parallel: True runs its `numba.prange` loops on several threads.
    """
    if os.environ.get("NUMBA_DISABLE_JIT") == "1":
        return function  # Importing Numba would double the memory of a small process such as the gate.
    import numba

    configured_directory = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(get_cache_directory(function.__module__))
    try:
        # Fast-math stays off: with it, newly compiled and cached code round differently.
        options = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        return cast(Function, numba.njit(function, parallel=parallel, _nrt=parallel, **options))
    finally:
        numba.config.CACHE_DIR = configured_directory


kernel = compile_kernel
"""The name under which `compile_kernel` is used as a decorator."""
