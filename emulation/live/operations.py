"""A testbed on which slices arrive, resize and leave, and are led around links that fail."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from slicebed.emulation.live.bookings import Bookings, lateness
from slicebed.emulation.live.journal import Entry, Happening
from slicebed.emulation.live.links import Links
from slicebed.emulation.scheduling import Urgency, favour, prioritise
from slicebed.model.errors import SlicebedError
from slicebed.model.placement import Rejection, Slice
from slicebed.model.schema import Id
from slicebed.model.workload import Workload

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed


class LiveNetwork:
    """Keeps the bookings and the testbed in step, and reports each event to `note`.

    Two threads work in the background. One reroutes as soon as the controller hears of a link. The
    other removes what has left or moved once its packets are through, so that none is lost.
    """

    def __init__(self, testbed: Testbed, workload: Workload, note: Callable[[Entry], None]):
        self.testbed, self.bookings, self.links = testbed, Bookings(workload), Links(testbed)
        #: Held while the bookings change.
        self.lock = threading.RLock()
        self._note = note
        self._stranded: set[Id] = set()
        self._moved: set[Id] = set()
        self._left: set[Id] = set()
        self._repairer = ThreadPoolExecutor(1, initializer=_hurry)
        self._sweeper = ThreadPoolExecutor(1)
        self._failure: Exception | None = None

    def __enter__(self) -> Self:
        self.bookings.warm_up()
        favour(self.testbed.controller.pid)
        self._repairer.submit(self.check).result()  # Starts the thread.
        self.testbed.controller.on_links = self._hear_of_links
        return self

    def __exit__(self, *_: object) -> None:
        """Leave the testbed empty, with all links up."""
        self.testbed.controller.on_links = lambda: None
        self._repairer.shutdown()
        self._sweeper.shutdown()
        if not self.testbed.watchdog.failure:
            self.testbed.remove()
            self.links.restore()

    def arrive(self, slices: Sequence[Slice]) -> list[Id]:
        """Install slices, without starting their traffic. Return the ids of those that fit."""
        with self.lock:
            return self._change(slices, self._install, "arrived")

    def resize(self, slices: Sequence[Slice]) -> None:
        """Give running slices a new form. The new rules are in place before the old ones go."""
        with self.lock:
            running = [held for held in slices if held.request.id in self.bookings.slices]
            self._change(running, self._move, "resized")

    def leave(self, ids: Iterable[Id]) -> None:
        """Stop slices' traffic. They are removed once their last packets have arrived."""
        with self.lock:
            running = [key for key in ids if key in self.bookings.slices]
            self.testbed.stop(running)
            for key in running:
                self.bookings.release(key)
                self._record("left", key)
            self._stranded.difference_update(running)
            self._left.update(running)
            self._submit(self._sweeper, self._sweep)
            if self._stranded:  # There may be room for them now.
                self._submit(self._repairer, self._repair)

    def wait_repaired(self) -> None:
        """Wait until the slices on every link that the controller has heard of are dealt with."""
        self._submit(self._repairer, self._repair)
        self._repairer.submit(self.check).result()

    def wait(self) -> None:
        """Wait for all work in the background."""
        self._repairer.submit(self.check).result()
        self._sweeper.submit(self.check).result()

    def check(self) -> None:
        """Raise the error, if any, that has stopped the testbed or the work in the background."""
        if failure := self.testbed.watchdog.failure or self._failure:
            raise failure

    def _change(
        self, slices: Sequence[Slice], apply: Callable[[list[Slice]], None], kind: Happening
    ) -> list[Id]:
        started, booked = time.monotonic(), []
        for wanted in slices:
            outcome = self.bookings.book(wanted)
            if isinstance(outcome, Rejection):
                what = "its resize was dropped, since " if kind == "resized" else ""
                self._record("lost", wanted.request.id, detail=what + outcome.reason)
            else:
                booked.append((wanted, outcome))
        apply([held for _, held in booked])
        for wanted, held in booked:
            self._record(kind, held.request.id, started)
            if held.placement != wanted.placement:
                why = _consequence(held) or "its path as decided is down or full"
                self._record("rerouted", held.request.id, detail=why)
        self._report_stranded(held for _, held in booked)
        return [held.request.id for _, held in booked]

    def _install(self, slices: list[Slice]) -> None:
        try:
            self.testbed.add(slices)
        except SlicebedError:
            for held in slices:
                self.bookings.release(held.request.id)
            raise

    def _move(self, slices: list[Slice]) -> None:
        if slices:
            self.testbed.move(slices)
            self._moved.update(held.request.id for held in slices)
            self._submit(self._sweeper, self._sweep)

    def _hear_of_links(self) -> None:
        with suppress(RuntimeError):  # The news came just as the network was being closed.
            self._submit(self._repairer, self._repair)

    def _repair(self) -> None:
        heard = time.monotonic()
        with self.lock:
            before, down = set(self.bookings.down), self.testbed.controller.links_down
            changed = {link: self.links.changed_at.pop(link, heard) for link in before ^ down}
            for link, when in changed.items():
                name = self.bookings.ledger.substrate.link_name(link)
                self._record("link down" if link in down else "link up", name, at=when)
            self.bookings.down = down
            moved = self.bookings.reroute()
            self._move(moved)
            since = min(changed.values(), default=heard)
            for held in moved:
                self._record("rerouted", held.request.id, since, _consequence(held))
                self._stranded.discard(held.request.id)
            self._report_stranded(self.bookings.slices.values())
            self.testbed.controller.avoid(down)

    def _report_stranded(self, slices: Iterable[Slice]) -> None:
        for held in slices:
            key, link = held.request.id, self.bookings.failed_link(held)
            if link is not None and key not in self._stranded:
                name = self.bookings.ledger.substrate.link_name(link)
                self._record("lost", key, detail=f"no path with room leads around the link {name}")
                self._stranded.add(key)
            elif link is None and key in self._stranded:
                self._record("restored", key)
                self._stranded.remove(key)

    def _sweep(self) -> None:
        with self.lock:
            left, moved = self._left, self._moved - self._left
            self._left, self._moved = set(), set()
        if moved:
            self.testbed.settle(moved)
        if left:
            self.testbed.drain(left)
            self.testbed.remove(left)

    def _submit(self, thread: ThreadPoolExecutor, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._failure = self._failure or error

        thread.submit(guarded)

    def _record(
        self,
        kind: Happening,
        subject: Id,
        since: float | None = None,
        detail: str = "",
        at: float = math.inf,
    ) -> None:
        """Note what happened now, or `at` an earlier time. Times are on the monotonic clock."""
        now = time.monotonic()
        when = self.testbed.now() - max(0.0, now - at) / self.testbed.dilation
        took = None if since is None else round((now - since) * 1e3, 1)
        self._note(Entry(time=when, kind=kind, subject=subject, milliseconds=took, detail=detail))


def _hurry() -> None:
    """Keep this thread from being starved by the processes that carry packets."""
    prioritise(threading.get_native_id(), Urgency.READER)


def _consequence(held: Slice) -> str:
    late = lateness(held)
    return f"on the longer path it misses its deadline by {late * 1e3:.3g} ms" if late else ""
