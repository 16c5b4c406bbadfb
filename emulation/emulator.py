"""A testbed as callers outside its namespaces use it."""

import os
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from slicebed.emulation.dilation import dilation_for_load
from slicebed.emulation.fidelity import strain_of
from slicebed.emulation.measurement import Measurement, Traffic, measure
from slicebed.emulation.prerequisites import check_machine, search_path
from slicebed.emulation.settings import Settings
from slicebed.model.errors import SlicebedError
from slicebed.model.placement import Slice
from slicebed.model.probe import Trace

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed

Progress = Callable[[float, str], None]
"""Is told which share is done, and of what."""

_UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
# Ctrl-C is for the caller to handle, even while the interpreter inside is still starting.
_DEAF = ["env", "--ignore-signal=INT"]
_INSIDE = "from slicebed.emulation.inside import main; main()"
_STOP_SECONDS = 10.0
_EASY = 0.3  # After a run with less strain than this, the next one tries a lower dilation.


class Emulator:
    """Keeps a testbed up, in namespaces of its own, for as long as its `with` block lasts.

    It is a `Probe`. Nothing of the testbed outlives the block, or the process that entered it.
    """

    def __init__(
        self, settings: Settings, dilation: float | None = None, progress: Progress | None = None
    ) -> None:
        """Without a `dilation`, each measurement finds its own."""
        self.settings, self.dilation = settings, dilation
        self.progress: Progress = progress or (lambda share, activity: None)
        #: The wall time that the testbed took to come up.
        self.ready_seconds = 0.0
        self._caution = 1.0

    def __enter__(self) -> Self:
        check_machine()
        self.progress(0.0, "Starting switches, hosts and the controller")
        started = time.monotonic()
        self._launch()
        try:
            self._exchange(self.settings)
        except BaseException:
            self.close()
            raise
        self.ready_seconds = time.monotonic() - started
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        """The process from which all of the testbed's descend."""
        return self._process.pid

    @property
    def packets_per_unit(self) -> float:
        """The packets/s that a link carries for each unit of its capacity."""
        return self.settings.packets_per_unit

    def measure(self, slices: Sequence[Slice], seconds: float, seed: int) -> list[Trace]:
        """Run the traffic of `slices` together for `seconds` of model time, and remove them."""
        traces = self.run(slices, Traffic(seconds, seed, self.dilation)).recording.traces
        self.call(_remove_all)
        return traces

    def run(self, slices: Sequence[Slice], traffic: Traffic) -> Measurement:
        """Put `slices` in the place of any installed ones, run them, and return the record."""
        done = self.call(_run_once, slices, traffic, self._caution)
        if traffic.dilation is None:
            if done.given_up:
                self._caution = done.recording.dilation / dilation_for_load(slices, self.settings)
            if strain_of(done.recording).severity < _EASY:
                self._caution = max(1.0, 0.8 * self._caution)
        return done

    def call[*Arguments, Answer](
        self, function: Callable[[Testbed, *Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        """Return `function(testbed, *arguments)`, run inside. The function must be importable."""
        return cast(Answer, self._exchange((function, arguments)))

    @contextmanager
    def capturing(self, path: Path | None) -> Iterator[None]:
        """Write the frames of the block's last attempt to the pcap file `path`, if there is one."""
        if path:
            self.call(_start_capture, path.absolute())
        yield
        if path:
            self.call(_end_capture)

    @contextmanager
    def interactive(self) -> Iterator[None]:
        """Leave Ctrl-C to what runs inside, such as the Mininet CLI."""
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)

    def close(self) -> None:
        """End the testbed, and return once all of its processes are gone."""
        if not self._connection.closed:
            # A plain close would go unnoticed if this process has been forked since.
            with socket.socket(fileno=os.dup(self._connection.fileno())) as line, suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
            self._connection.close()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _launch(self) -> None:
        ours, theirs = socket.socketpair()  # It has no name, so no other user can connect to it.
        environment = os.environ | {
            "PATH": search_path(),
            "PYTHONPATH": os.pathsep.join(_added_imports()),
            "OMP_NUM_THREADS": "1",
            "PYTHONUNBUFFERED": "1",  # Processes end unflushed, and users' VNFs may print.
        }
        with theirs:
            self._process = subprocess.Popen(
                [*_DEAF, *_UNSHARE, sys.executable, "-P", "-c", _INSIDE, str(theirs.fileno())],
                env=environment,
                pass_fds=[theirs.fileno()],
            )
        self._connection = Connection(ours.detach())

    def _exchange(self, request: object) -> Any:
        try:
            self._connection.send(request)
            kind, content = self._connection.recv()
            while kind == "progress":
                self.progress(*content)
                kind, content = self._connection.recv()
        except EOFError, OSError:
            self.close()
            raise SlicebedError(self._why_it_ended()) from None
        except BaseException:  # The answer is still to come, so no later one could be trusted.
            self.close()
            raise
        if kind == "error":
            raise content
        return content

    def _why_it_ended(self) -> str:
        if self.ready_seconds:
            return "the testbed has ended"
        return (
            "the testbed could not start in namespaces of its own; "
            "in a container, that takes the --privileged option"
        )


def _added_imports() -> list[str]:
    """The import path, less this Python's own folders, which would upset any other one inside."""
    own = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
    return [folder or os.curdir for folder in sys.path if not folder.startswith(own)]


def _start_capture(testbed: Testbed, path: Path) -> None:
    testbed.start_capture(path)


def _end_capture(testbed: Testbed) -> None:
    testbed.end_capture()


def _run_once(
    testbed: Testbed, slices: Sequence[Slice], traffic: Traffic, caution: float
) -> Measurement:
    testbed.remove()
    testbed.add(slices)
    return measure(testbed, traffic, caution=caution)


def _remove_all(testbed: Testbed) -> None:
    testbed.remove()
