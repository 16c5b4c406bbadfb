"""The Mininet CLI, with commands for slices. It runs in the testbed's first process."""

import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from slicebed.emulation.live.desk import Desk, Session
from slicebed.emulation.live.journal import Entry
from slicebed.emulation.live.operations import LiveNetwork
from slicebed.emulation.prerequisites import load_mininet
from slicebed.emulation.testbed import Testbed
from slicebed.model.errors import InputError, SlicebedError, suggestion

load_mininet()

from mininet.cli import CLI  # noqa: E402
from mininet.log import lg  # noqa: E402

_MEASURE_SECONDS = 0.5
_IPERF_SECONDS = 5
_WELCOME = "Beside Mininet's commands: slices, rules, measure, add, remove, traffic. Try `help`."


class Console(CLI):  # type: ignore[misc]
    """Mininet's CLI calls the method `do_NAME` for a command, and shows its docstring as help."""

    def __init__(self, network: LiveNetwork, desk: Desk, keyboard: TextIO) -> None:
        """Take commands until `exit`. What is typed on `keyboard` goes to a node's command."""
        self._network, self._desk, self._fabric = network, desk, network.testbed.fabric
        super().__init__(network.testbed.net, stdin=keyboard)

    def do_slices(self, _: str) -> None:
        """List the running chains or virtual networks."""
        self._answer(self._desk.slices)

    do_chains = do_slices

    def do_rules(self, line: str) -> None:
        """Show the flow rules of a slice, hop by hop. Usage: rules ID"""
        self._answer(lambda: self._desk.rules(_argument(line, "rules ID")))

    def do_measure(self, line: str) -> None:
        """Measure a slice while the others pause. Usage: measure ID [SECONDS]"""
        name, seconds = _argument(line, "measure ID [SECONDS]"), _MEASURE_SECONDS
        if " " in name and name not in map(str, self._network.bookings.slices):
            name, last = name.rsplit(maxsplit=1)
            try:
                seconds = float(last)
            except ValueError:
                seconds = math.nan
            if not 0 < seconds < math.inf:
                raise InputError("usage: measure ID [SECONDS], with a time above 0")
        self._answer(lambda: self._desk.measure(name, seconds))

    def do_add(self, line: str) -> None:
        """Place a request of the workload, or a new chain of a type. Usage: add ID|TYPE"""
        self._answer(lambda: self._desk.add(_argument(line, "add ID|TYPE")))

    def do_remove(self, line: str) -> None:
        """Remove a slice. Usage: remove ID"""
        self._answer(lambda: self._desk.remove(_argument(line, "remove ID")))

    def do_traffic(self, line: str) -> None:
        """Start or stop all probes. Without them, time is not dilated. Usage: traffic on|off"""
        self._answer(lambda: self._desk.traffic(line.strip()))

    def do_link(self, line: str) -> None:
        """Take a link down or bring it up. Its slices are rerouted. Usage: link U V down|up"""
        words = line.split()
        if len(words) != 3 or words[2] not in ("up", "down"):
            raise InputError("usage: link U V down|up")
        ends = {self._node(words[0]), self._node(words[1])}
        links = [link for link, pair in enumerate(self._fabric.links) if ends == set(pair)]
        if not links:
            raise InputError(f"no link joins {words[0]} and {words[1]}")
        self._answer(lambda: self._desk.switch_links(links, up=words[2] == "up"))

    def do_switch(self, line: str) -> None:
        """Take all links of a switch down, or bring them up. Usage: switch NAME stop|start"""
        words = line.split()
        if len(words) != 2 or words[1] not in ("start", "stop"):
            raise InputError("usage: switch NAME stop|start")
        node = self._node(words[0])
        links = [link for link, pair in enumerate(self._fabric.links) if node in pair]
        self._answer(lambda: self._desk.switch_links(links, up=words[1] == "start"))

    def do_nodes(self, line: str) -> None:
        """List all nodes, and the ids of those that go by another name here."""
        super().do_nodes(line)
        for name, key in zip(self._fabric.names, self._fabric.ids, strict=True):
            if name not in (key, f"n{key}"):
                print(f"{name} is {key!r}")

    def do_wait(self, _: str) -> None:
        """Wait until every switch is connected to the controller and has confirmed its rules."""
        self._answer(self._network.testbed.controller.wait_ready)

    def do_pingall(self, line: str) -> None:
        """Ping between all hosts. Usage: pingall [TIMEOUT]"""
        super().do_pingall(line or "1")

    def do_iperf(self, line: str) -> None:
        """Measure the rate of TCP between two hosts. Usage: iperf [CLIENT SERVER]"""
        # Mininet 2.3.0's own command waits for ever for a line that iperf 2.1 does not print.
        hosts = [host.name for host in self.mn.hosts]
        names = line.split() or [hosts[0], hosts[-1]]
        if len(names) != 2 or not set(names) <= set(hosts):
            raise InputError("usage: iperf [CLIENT SERVER], with the names of two hosts")
        client, server = names
        with self.mn[server].popen(["iperf", "-s"], stderr=subprocess.STDOUT) as listener:
            try:
                listener.stdout.readline()  # Its banner, once it listens.
                self.default(f"{client} iperf -t {_IPERF_SECONDS} -c {server}")
            finally:
                listener.kill()

    def precmd(self, line: str) -> str:
        """Take # for a comment only at the start of a line, since ids and commands may hold one."""
        if not sys.stdin.isatty() and line != "EOF":
            print(line)
        return "" if line.lstrip().startswith("#") else line

    def onecmd(self, line: str) -> Any:
        """Run one command. An error ends the session only if the testbed has failed."""
        try:
            return super().onecmd(line)
        except Exception as error:  # Mininet's own commands raise all kinds on a slip.
            self._network.check()
            print(f"*** {error if isinstance(error, SlicebedError) else repr(error)}")
            return None
        finally:
            sys.stdout.flush()

    def _answer(self, command: Callable[[], str | None]) -> None:
        """Run a command that Ctrl-C may stop only where it reports progress, never half way."""
        pressed, shown = threading.Event(), set()

        def show(_: float, activity: str) -> None:
            if pressed.is_set():
                raise KeyboardInterrupt
            if activity not in shown:
                shown.add(activity)
                print(f"{activity}...", flush=True)

        self._network.testbed.progress = show
        with _handling(signal.SIGINT, lambda *_: pressed.set()):
            if text := command():
                print(text)

    def _node(self, name: str) -> int:
        fabric = self._fabric
        nodes = {switch.name: node for node, switch in fabric.switches.items()}
        for names in (fabric.ids, fabric.names):
            nodes |= {str(each): node for node, each in enumerate(names)}
        if name not in nodes:
            raise InputError(f"there is no node {name!r}.{suggestion(name, nodes)}")
        return nodes[name]


def run_console(testbed: Testbed, session: Session) -> None:
    """Run a session on an empty testbed, with commands from standard input."""
    for handler in lg.handlers:
        handler.setStream(sys.stdout)
    with LiveNetwork(testbed, session.workload, _tell) as network, _keyboard() as keyboard:
        desk = Desk(network, session)
        print(desk.open(), _WELCOME, sep="\n", flush=True)
        with _woken_by_failure(network), _handling(signal.SIGINT, signal.default_int_handler):
            Console(network, desk, keyboard)


def _tell(entry: Entry) -> None:
    if entry.is_fault:
        print(entry.sentence, flush=True)


def _argument(line: str, usage: str) -> str:
    if not line.strip():
        raise InputError(f"usage: {usage}")
    return line.strip()


@contextmanager
def _keyboard() -> Iterator[TextIO]:
    """Yield the terminal or else a silent pipe, or a node's command would swallow a script."""
    if sys.stdin.isatty():
        yield sys.stdin
    else:
        reading, writing = os.pipe()
        with os.fdopen(reading) as silent, os.fdopen(writing, "w"):
            yield silent


@contextmanager
def _woken_by_failure(network: LiveNetwork) -> Iterator[None]:
    """Raise a failure of the testbed in this thread at once, even while it waits for a command."""
    watchdog, thread = network.testbed.watchdog, threading.get_ident()
    with _handling(signal.SIGUSR1, lambda *_: network.check()):
        watchdog.on_failure = lambda _: signal.pthread_kill(thread, signal.SIGUSR1)
        try:
            yield
        finally:
            watchdog.on_failure = lambda _: None


@contextmanager
def _handling(number: signal.Signals, handler: Callable[..., object]) -> Iterator[None]:
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)
