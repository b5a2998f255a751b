"""The decorators that compile the numerical loops with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from marterdsl.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise, but infinities and NaN keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}
# Where many arrays are passed, counting references to them costs more than the arithmetic.
_IN_PLACE = {**_OPTIONS, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later runs and for workers."""
    return _cached(function, _OPTIONS)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call; it is cached as part of them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def in_place_kernel(function: Function) -> Function:
    """Like `kernel`, for a function that allocates nothing."""
    return _cached(function, _IN_PLACE)


def in_place(function: Function) -> Function:
    """Like `inner`, for a function that allocates nothing."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_IN_PLACE)(function))


def unrolled(function: Function) -> Function:
    """Like `in_place`, but copied into each caller, where a constant size unrolls its loops."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=True, **_IN_PLACE)(function)
    return cast(Function, compiled)


def integers(*values: int) -> list[int]:
    """Make constants into NumPy integers, since numba compiles anew for each literal argument."""
    return cast(list[int], list(np.array(values, np.int64)))


def _cached(function: Function, options: dict[str, Any]) -> Function:
    dispatcher = numba.njit(nogil=True, **options)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)
