"""Noticing at once when one of a testbed's processes dies."""

import select
import threading
from collections.abc import Callable

from slicebed.emulation.pidfd import open_process
from slicebed.model.errors import SlicebedError

_TICK_MS = 200


class Watchdog:
    """A thread that waits for deaths, and runs `chore` a few times a second meanwhile."""

    def __init__(self) -> None:
        self.chore: Callable[[], None] = lambda: None
        #: Called from the watching thread with the first failure.
        self.on_failure: Callable[[SlicebedError], None] = lambda _: None
        self.failure: SlicebedError | None = None
        self._failed = threading.Event()
        self._causes: dict[int, Callable[[], str]] = {}
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def watch(self, pid: int, cause: Callable[[], str]) -> None:
        """Fail with the message `cause()` if the process ends."""
        try:
            self._causes[open_process(pid)] = cause
        except ProcessLookupError:
            raise SlicebedError(cause()) from None

    def sleep(self, seconds: float) -> None:
        """Wait, and raise the failure as soon as there is one."""
        self._failed.wait(max(0.0, seconds))
        if self.failure:
            raise self.failure

    def _watch(self) -> None:
        try:
            while True:
                deaths = select.poll()
                for descriptor in list(self._causes):
                    deaths.register(descriptor, select.POLLIN)
                for descriptor, _ in deaths.poll(_TICK_MS):
                    raise SlicebedError(self._causes[descriptor]())
                self.chore()
        except SlicebedError as failure:
            self.failure = failure
            self._failed.set()
            self.on_failure(failure)
