"""The decorators for compiled code. Kernels are cached on disk, with a notice as they compile.

Python calls a `kernel`. The other decorators mark its helpers, which are compiled into it and
cached with it. Having no entry from Python of their own, they compile in about half the time;
called from Python, they run as plain Python.
"""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from slicebed.model import jit_faults  # noqa: F401

_LOOSE_SUMS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
_IMPORT = re.compile(rb"^from (slicebed[\w.]*) import (\w*)", re.MULTILINE)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` with numba on its first call. It takes arrays and numbers only.

    It must return no named tuple: a Ctrl-C while numba builds one crashes the interpreter.
    """
    # numba watches the kernel's own file alone, and names the cached code after the function.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return cast(Function, numba.njit(nogil=True)(function))


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call `function`, whose arithmetic stays exact."""
    return cast(Function, register_jitable(_nrt=True, fastmath=False)(function))


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `subroutine`, but loops vectorise: sums may be reordered, and division is unchecked."""
    return cast(Function, register_jitable(**_LOOSE_SUMS)(function))


def leaf[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inner`, for a function that makes no array and so need not count references.

    Counting those of every array in a tuple at each call costs more than such a function's work.
    """
    return cast(Function, register_jitable(_nrt=False, **_LOOSE_SUMS)(function))


def hot_loop[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `subroutine`, for a function that makes no array and meets only finite numbers.

    That spares it counting references to arrays, and lets its minima run on the vector units.
    """
    return cast(Function, register_jitable(_nrt=False, fastmath={"nnan", "nsz"})(function))


@cache
def _fingerprint(module: str) -> str:
    """Digest the source of `module` and of all that it imports from slicebed, at any remove."""
    reached, digest = [module], hashlib.sha256()
    for name in reached:
        source, imported = _read(name)
        digest.update(source)
        reached += [other for other in imported if other not in reached]
    return digest.hexdigest()[:12]


@cache
def _read(module: str) -> tuple[bytes, tuple[str, ...]]:
    """Return a digest of the source of `module`, and the modules that it imports from."""
    source, named = Path(str(sys.modules[module].__file__)).read_bytes(), {}
    for package, member in _IMPORT.findall(source):
        whole = f"{package.decode()}.{member.decode()}"
        named[whole if whole in sys.modules else package.decode()] = True
    return hashlib.sha256(source).digest(), tuple(name for name in named if name in sys.modules)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the first run's pause. Loading from the cache raises no such event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("slicebed"):
            self.said = True
            logging.getLogger("slicebed").info("Compiling for this machine; later runs skip this.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
