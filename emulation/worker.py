"""Processes that handle packets and take commands in between: source, sink and VNF hosts.

They are forked from one small interpreter that has the standard library alone, so each starts in
milliseconds.
"""

import math
import multiprocessing
import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Concatenate, Protocol, cast

from slicebed.emulation.scheduling import Urgency, prioritise
from slicebed.model.errors import SlicebedError
from slicebed.traffic.wire import BUFFER_BYTES, SO_SNDBUFFORCE

_ANSWER_SECONDS = 30.0
_PRELOADED = [
    __name__,
    "slicebed.emulation.vnf_host",
    "slicebed.traffic.sink",
    "slicebed.traffic.source",
]


class Job(Protocol):
    """What a worker runs."""

    def work(self) -> tuple[float, list[socket.socket]]:
        """Do what is due. Return when to be called again, and the sockets to watch till then."""
        ...


def start_fork_server() -> None:
    """Start the interpreter from which workers are forked, without waiting for it."""
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(_PRELOADED)
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Inherited. Ctrl-C is for the run.
    try:
        forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, before)


class Worker[AnyJob: Job]:
    """The handle on a process that runs one job. It may be used from any thread."""

    def __init__(self, title: str, name: str, urgency: Urgency, make: Callable[[], AnyJob]) -> None:
        """Start `make()`. Messages call it `title`, and `ps` shows it as `name`."""
        self.title = title
        self._lock = threading.Lock()
        self._connection, theirs = map(_roomy, socket.socketpair())
        self._last_words: str | None = None
        process = multiprocessing.get_context("forkserver").Process(
            target=_serve, args=(theirs, name, urgency, make), daemon=True
        )
        process.start()
        theirs.close()
        self.pid = cast(int, process.pid)

    def call[**Arguments, Answer](
        self,
        method: Callable[Concatenate[AnyJob, Arguments], Answer],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Answer:
        """Call a method of the job, in its process."""
        with self._lock:
            if self._last_words is None:
                with suppress(OSError):  # If it is dead, reading tells why.
                    self._connection.send((method.__name__, arguments, keywords))
                answer = self._read()
            if self._last_words is not None:
                raise SlicebedError(self._last_words)
            return cast(Answer, answer)

    def cause_of_death(self) -> str:
        """Say why the process, which has ended, did so."""
        with self._lock:
            while self._last_words is None:
                self._read()
            return self._last_words

    def _read(self) -> Any:
        try:
            if not self._connection.poll(_ANSWER_SECONDS):
                self._last_words = f"{self.title} has not answered for {_ANSWER_SECONDS:g} s"
                return None
            succeeded, answer = self._connection.recv()
        except EOFError, OSError:
            self._last_words = f"{self.title} died"
            return None
        if not succeeded:
            self._last_words = f"{self.title} stopped: {answer}"
        return answer


def _roomy(end: socket.socket) -> Connection:
    """Return a connection on which a long message does not hold up its writer."""
    end.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, BUFFER_BYTES)
    return Connection(end.detach())


def _serve(connection: Connection, name: str, urgency: Urgency, make: Callable[[], Job]) -> None:
    Path("/proc/self/comm").write_text(name)
    try:
        job = make()
        prioritise(os.getpid(), urgency)
        commands = connection.fileno()
        while True:
            wake_at, watched = job.work()
            timeout = None if wake_at == math.inf else max(0.0, wake_at - time.monotonic())
            # Unlike poll and epoll in Python, select takes a timeout finer than a millisecond.
            waited_for: list[int | socket.socket] = [commands, *watched]
            if commands in select.select(waited_for, (), (), timeout)[0]:
                method, arguments, keywords = connection.recv()
                connection.send((True, getattr(job, method)(*arguments, **keywords)))
    except Exception as error:
        with suppress(OSError):
            connection.send((False, str(error) or repr(error)))
        os._exit(1)  # Closing the job's files would only fail again, with a traceback.
