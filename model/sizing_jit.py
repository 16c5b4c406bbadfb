"""The decorators for the helpers of the kernels that size and place chains."""

from typing import cast

from numba.extending import register_jitable

from slicebed.model.jit import Function

_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def inner(function: Function) -> Function:
    """Compile `function` into the kernels that call it. Called from Python, it stays Python.

    Having no entry point of its own shortens the first run. Sums may be reordered and division by
    zero goes unchecked, which lets loops vectorise.
    """
    return cast(Function, register_jitable(**_OPTIONS)(function))


def leaf(function: Function) -> Function:
    """Like `inner`, for a function that makes no array and so need not count references.

    Counting those of every array in a tuple at each call costs more than such a function's work.
    """
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))
