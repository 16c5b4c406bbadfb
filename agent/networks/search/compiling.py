"""Decorators for the functions that a kernel calls.

They are compiled into the kernel and cached with it. Having no entry from Python of their own,
they compile in about half the time; called from Python, they run as plain Python.
"""

from typing import cast

from numba.extending import register_jitable

from slicebed.model.jit import Function


def subroutine(function: Function) -> Function:
    """Let kernels call `function`."""
    return cast(Function, register_jitable(_nrt=True, fastmath=False)(function))


def hot_loop(function: Function) -> Function:
    """Let kernels call `function`, which allocates nothing and meets only finite numbers.

    That spares it counting references to arrays, and lets its minima run on the vector units.
    """
    return cast(Function, register_jitable(_nrt=False, fastmath={"nnan", "nsz"})(function))
