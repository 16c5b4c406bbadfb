"""What numba needs in order to survive Ctrl-C and a full disk. Importing this module applies it."""

import sys
from contextlib import suppress
from functools import cache
from typing import Any

from numba.core import caching, event, serialize
from numba.core.compiler_lock import global_compiler_lock


class _LostInterrupt(event.Listener):  # type: ignore[misc]
    """Raises again an interrupt that came in one of LLVM's callbacks, where Python discards it."""

    def __init__(self) -> None:
        self._lost: BaseException | None = None
        self._report, sys.unraisablehook = sys.unraisablehook, self._keep

    def _keep(self, unraisable: Any) -> None:
        ending = isinstance(unraisable.exc_value, KeyboardInterrupt | SystemExit)
        if ending and global_compiler_lock.is_locked():
            self._lost = unraisable.exc_value
        else:
            self._report(unraisable)

    def on_start(self, started: Any) -> None:
        pass

    def on_end(self, ended: Any) -> None:
        lost, self._lost = self._lost, None
        if lost:
            raise lost


event.register("numba:compiler_lock", _LostInterrupt())

# numba calls this for each array that a kernel returns. A Ctrl-C during the kernel would be raised
# inside it, where numba does not check for errors. A cache's hit runs no Python code.
serialize._numba_unpickle = cache(serialize._numba_unpickle)

# A cache that cannot be written only costs the next run a compilation.
caching.Cache._guard_against_spurious_io_errors = lambda self: suppress(OSError)
