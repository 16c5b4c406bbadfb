"""The decorator for the helpers of the kernels that size and place chains."""

from typing import cast

from numba.extending import register_jitable

from slicebed.model.jit import Function


def inner(function: Function) -> Function:
    """Compile `function` into the kernels that call it. Called from Python, it stays Python.

    Having no entry point of its own shortens the first run. Sums may be reordered and division by
    zero goes unchecked, which lets loops vectorise.
    """
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    return cast(Function, register_jitable(**options)(function))
