"""The run's side of the controller: install, move and remove slices, and hear of failed links."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path

from slicebed.controller.addresses import service_ip
from slicebed.controller.fabric import Fabric
from slicebed.controller.process import LISTEN_HOST, AppProcess
from slicebed.controller.rulebook import Paths, Rulebook
from slicebed.controller.rules import Rule, Step
from slicebed.model.errors import SlicebedError

OPENFLOW_PORT = 6653
_READY_SECONDS = 120.0


class ControllerError(SlicebedError):
    """The controller could not start, or a change failed and was rolled back."""


class Controller:
    """Runs the app in its own process, and starts it again if it dies.

    Every change returns once the switches have confirmed it. Methods may be called from any thread.
    """

    def __init__(
        self,
        fabric: Fabric,
        folder: Path,
        ryu_manager: Path | None = None,
        port: int = OPENFLOW_PORT,
        timeout: float = 15.0,
    ) -> None:
        """Keep the log in `folder`, and give switches `timeout` seconds to confirm a change."""
        self.fabric = fabric
        self.book = Rulebook(fabric, self._apply)
        self.target = f"tcp:{LISTEN_HOST}:{port}"
        self.timeout = timeout
        self.restarts = 0
        self.links_down: frozenset[int] = frozenset()
        # The links that have been down since `forget_failures`.
        self.links_failed: frozenset[int] = frozenset()
        # Called from another thread when `links_down` has changed. It must return quickly.
        self.on_links: Callable[[], None] = lambda: None
        self._spawn = partial(AppProcess, folder, port, ryu_manager)
        self._app: AppProcess | None = None
        self._loaded = False
        self._lock = threading.RLock()
        self._ports_down: set[tuple[int, int]] = set()
        self._link_at = {
            (end.dpid, end.number): cable.link
            for cable in fabric.cables
            for end in (cable.a, cable.b)
            if cable.link is not None
        }

    def __enter__(self) -> Controller:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        """The id of the app's process."""
        return self._running().pid

    def start(self) -> None:
        """Start the app's process, without waiting for it."""
        try:
            self._app, self._loaded = self._spawn(), False
        except OSError as error:
            raise ControllerError(f"the controller did not start: {error}") from error

    def wait_listening(self) -> None:
        """Wait until switches can connect to `target`."""
        with self._lock:
            app = self._running()
            if self._loaded:
                return
            try:
                app.load(self.book.all_rules())
            except OSError as error:
                self.close()
                raise ControllerError(
                    f"the controller did not start: {app.last_words()}"
                ) from error
            self._loaded = True
            threading.Thread(target=self._watch, args=(app,), daemon=True).start()

    def wait_ready(self) -> None:
        """Wait until every switch is connected and has confirmed its rules."""
        with self._lock:
            dpids = [switch.dpid for switch in self.fabric.switches.values()]
            self._request([], dpids, _READY_SECONDS)

    def install(self, key: Hashable, paths: Paths, service: bool = False) -> tuple[int, ...]:
        """Install a slice and return a tag for each path. `service` adds a service address."""
        with self._lock:
            self.install_all({key: paths}, service)
            return self.tags(key)

    def install_all(self, slices: Mapping[Hashable, Paths], service: bool = False) -> None:
        """Install several slices in one change: all of them, or none."""
        with self._lock:
            self.book.install(slices, service)

    def move_all(self, moves: Mapping[Hashable, Paths]) -> None:
        """Give slices new paths in one change. The old rules stay until `settle`.

        A path that joins the same hosts as before keeps its tag.
        """
        with self._lock:
            self.book.move(moves)

    def settle(self, *keys: Hashable) -> None:
        """Delete the rules that moves of these slices have left behind."""
        with self._lock:
            self.book.settle(keys)

    def remove(self, *keys: Hashable) -> None:
        """Remove slices in one change."""
        with self._lock:
            self.book.remove(*keys)

    def avoid(self, links: Collection[int]) -> None:
        """Lead the hosts' own traffic around these links."""
        with self._lock:
            self.book.avoid(links)

    def forget_failures(self) -> None:
        """Keep in `links_failed` only the links that are still down."""
        self.links_failed = self.links_down

    def tags(self, key: Hashable) -> tuple[int, ...]:
        """Return the tag of each path of a slice."""
        return self.book.slices[key].tags

    def rules(self, key: Hashable) -> Sequence[Sequence[Rule]]:
        """Return the rules of each path of a slice, in hop order."""
        return self.book.slices[key].legs

    def service_address(self, key: Hashable) -> str | None:
        """Return the address at which the gateway reaches itself through a chain."""
        number = self.book.slices[key].service
        return None if number is None else service_ip(number)

    def close(self) -> None:
        """End the app's process. The switches keep their rules."""
        with self._lock:
            app, self._app = self._app, None
            if app:
                app.stop()
                if not self._loaded:  # Otherwise the thread that reads them closes them.
                    app.reports.close()

    def _running(self) -> AppProcess:
        if self._app is None:
            raise ControllerError("the controller is not running")
        return self._app

    def _apply(self, steps: Sequence[Step]) -> None:
        if steps := [step for step in steps if step.add or step.delete]:
            self._request(steps, [], self.timeout)

    def _request(self, steps: Sequence[Step], after: Sequence[int], timeout: float) -> None:
        request = {"steps": steps, "after": after, "timeout": timeout}
        try:
            failure = self._exchange(request, timeout)
        except OSError:
            try:
                failure = self._exchange(request, timeout)
            except OSError as error:
                raise ControllerError(f"the controller failed twice: {error}") from error
        if failure:
            dpid, cause = failure
            name = self.fabric.switch_with(dpid).name
            raise ControllerError(f"switch {name} {cause}; nothing was changed")

    def _exchange(self, request: object, timeout: float) -> tuple[int, str] | None:
        self.wait_listening()
        app = self._running()
        try:
            app.requests.socket.settimeout(2 * timeout + 5)
            app.requests.send(request)
            failure: tuple[int, str] | None = app.requests.receive()
        except BaseException:
            # Dead, hung or interrupted: how far the change got is unknown. A new process starts
            # from the rulebook, which does not have the change yet, and so undoes it.
            self._replace(app)
            raise
        return failure

    def _replace(self, app: AppProcess) -> None:
        if self._app is app:
            self.close()
            self.restarts += 1
            self.start()

    def _watch(self, app: AppProcess) -> None:
        """Follow the app's reports on ports until it dies, then bring up its successor."""
        with contextlib.suppress(OSError), contextlib.closing(app.reports):
            while True:
                self._note_ports(app.reports.receive())
        # If this fails, the next change says that the controller is not running.
        with self._lock, contextlib.suppress(ControllerError):
            self._replace(app)
            self.wait_listening()

    def _note_ports(self, ports: Sequence[tuple[int, int, bool]]) -> None:
        for dpid, number, up in ports:
            if up:
                self._ports_down.discard((dpid, number))
            elif (dpid, number) in self._link_at:
                self._ports_down.add((dpid, number))
        down = frozenset(self._link_at[port] for port in self._ports_down)
        if down != self.links_down:
            self.links_down = down
            self.links_failed |= down
            self.on_links()
