"""The one way that loops are compiled."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from marterdsl import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise, but infinities and NaN keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later runs and for workers."""
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package nor the user's cache folder can be written.
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


def inner(function: Function) -> Function:
    """Compile a function that only kernels call; it is cached as part of them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Tells the user why the first run is slow."""

    def __init__(self) -> None:
        self._open: list[ExitStack] = []

    def on_start(self, _: object) -> None:
        stack = ExitStack()
        if not self._open:
            stack.enter_context(progress.task(progress.COMPILING))
        self._open.append(stack)

    def on_end(self, _: object) -> None:
        self._open.pop().close()


event.register("numba:compile", _Announcer())
