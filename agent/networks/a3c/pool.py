"""The worker processes, as the central agent sees them, and the messages between the two."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NamedTuple

from slicebed.agent.networks.a3c.settings import A3cSettings
from slicebed.agent.networks.features import Singles
from slicebed.model.calibration import Calibration
from slicebed.model.errors import SlicebedError
from slicebed.model.workload import Workload


class Assignment(NamedTuple):
    """What a worker is told once."""

    agent: str
    settings: A3cSettings
    workload: Workload | None
    seed: Sequence[int]


class Order(NamedTuple):
    """What a worker is told before each batch. A new calibration counts from its next episode."""

    parameters: Singles
    entropy: float
    calibration: Calibration


class Report(NamedTuple):
    """A batch's gradient, and its mean reward on a request."""

    gradient: Singles
    reward: float


class Pool:
    """Workers that run side by side, each on the weights that it was last sent.

    They are heard in turn, not as they finish, so that equal seeds give equal weights. A worker
    that has reported does nothing until its next order.
    """

    def __init__(self, connections: Sequence[Connection]) -> None:
        self._idle = deque(connections)
        self._busy: deque[Connection] = deque()

    def exchange(self, order: Order) -> Report:
        """Send `order` to each idle worker, and return the report that has been awaited longest."""
        with _lost_worker_explained():
            while self._idle:
                self._idle[0].send(order)
                self._busy.append(self._idle.popleft())
            self._idle.append(self._busy.popleft())
            report: Report = self._idle[0].recv()
        return report

    def rest(self) -> None:
        """Wait until no worker computes. None starts again before the next `exchange`."""
        for connection in self._busy:
            connection.poll(None)


@contextmanager
def start_workers(assignments: Sequence[Assignment]) -> Iterator[Pool]:
    """Run one process for each assignment, and end them all on the way out."""
    with ExitStack() as running:
        connections = [running.enter_context(_worker()) for _ in assignments]
        with _lost_worker_explained():
            for connection, assignment in zip(connections, assignments, strict=True):
                connection.send(assignment)
        yield Pool(connections)


@contextmanager
def _worker() -> Iterator[Connection]:
    """Unlike multiprocessing's, this process neither reruns the user's script nor hears Ctrl-C."""
    ours, theirs = Pipe()
    with ours:
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OMP_NUM_THREADS": "1"},
                process_group=0,
            )
        try:
            yield ours
        finally:
            process.kill()
            process.wait()


@contextmanager
def _lost_worker_explained() -> Iterator[None]:
    try:
        yield
    except EOFError, ConnectionError:
        raise SlicebedError(
            "a training worker ended unexpectedly; run the same command again to resume"
        ) from None
