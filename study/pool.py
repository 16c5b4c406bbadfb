"""Run tasks on this machine's cores, so that one which crashes its process harms no other."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any

from slicebed.model.errors import SlicebedError


@dataclass(frozen=True)
class Failure:
    """Stands in for the answer of a task that raised an error or whose process died."""

    cause: str
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> Failure:
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


def usable_cores() -> int:
    """Count the cores that this process may run on."""
    return os.process_cpu_count() or 1


def _use_one_thread() -> None:
    """Keep torch from starting a thread for each core in a process that has one core to itself."""
    os.environ["OMP_NUM_THREADS"] = "1"
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)


def allow_children() -> None:
    """Let a daemonic process start others. Workers end with their parent, so none is orphaned."""
    multiprocessing.current_process().daemon = False


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _serve[Task, Answer](function: Callable[[Task], Answer], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C too, and ends us.
    threading.Thread(target=_exit_with_parent, daemon=True).start()  # Even if it is killed.
    allow_children()
    _use_one_thread()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(function(pipe.recv()))


class Worker[Task, Answer]:
    """One process, which answers the tasks sent down its pipe.

    A forked one starts at once, with the caller's imports and the classes of its script. A `fresh`
    one is for callers whose other threads may hold locks.
    """

    task: Task

    def __init__(self, function: Callable[[Task], Answer], fresh: bool = False) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        forks = sys.platform == "linux" and not fresh
        processes: Any = multiprocessing.get_context("fork" if forks else "spawn")
        self._process = processes.Process(target=_serve, args=(function, far_end), daemon=True)
        self._process.start()
        far_end.close()

    def begin(self, task: Task) -> None:
        self.task = task
        with suppress(ConnectionError):  # `answer` reports a dead process.
            self.pipe.send(task)

    def answer(self) -> Answer | Failure:
        try:
            answer: Answer = self.pipe.recv()
        except EOFError, ConnectionError:
            self._process.join()
            self.pipe.close()
            code = self._process.exitcode or 0
            how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            return Failure(f"its process died ({how})")
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _call_at[Task, Answer](
    function: Callable[[Task], Answer], tasks: Sequence[Task], position: int
) -> Answer:
    return function(tasks[position])


def run_locally[Task, Answer](
    function: Callable[[Task], Answer], tasks: Sequence[Task], jobs: int
) -> Generator[tuple[Task, Answer | Failure]]:
    """Yield each task with its answer as it finishes, from at most `jobs` processes.

    Forked processes inherit the tasks, so none need be picklable. Closing the generator ends them.
    """
    workers: dict[Connection, Worker[int, Answer]] = {}
    idle: list[Worker[int, Answer]] = []

    def collect() -> tuple[Task, Answer | Failure]:
        ready = wait([pipe for pipe, worker in workers.items() if worker not in idle])
        worker = next(worker for pipe, worker in workers.items() if pipe in ready)
        answer = worker.answer()
        if worker.pipe.closed:
            del workers[worker.pipe]
        else:
            idle.append(worker)
        return tasks[worker.task], answer

    try:
        for position in range(len(tasks)):
            if not idle and len(workers) == jobs:
                yield collect()
            if not idle:
                idle.append(Worker(partial(_call_at, function, tasks)))
                workers[idle[-1].pipe] = idle[-1]
            idle.pop().begin(position)
        while len(idle) < len(workers):
            yield collect()
    finally:
        for worker in workers.values():
            worker.stop()


def _answer_at[Task, Answer](
    function: Callable[[Task], Answer], tasks: Sequence[Task], position: int
) -> Answer | SlicebedError:
    try:
        return function(tasks[position])
    except SlicebedError as error:
        return error


def map_locally[Task, Answer](
    function: Callable[[Task], Answer], tasks: Sequence[Task], jobs: int
) -> list[Answer]:
    """Return the answers in the order of `tasks`, or raise an error if any task fails."""
    if jobs == 1 or len(tasks) == 1:
        return [function(task) for task in tasks]
    answers: dict[int, Answer] = {}
    by_position = partial(_answer_at, function, tasks)
    with closing(run_locally(by_position, range(len(tasks)), jobs)) as finished:
        for position, answer in finished:
            if isinstance(answer, SlicebedError):
                raise answer
            if isinstance(answer, Failure):
                raise SlicebedError(f"a part of the study failed: {answer.cause}")
            answers[position] = answer
    return [answers[position] for position in range(len(tasks))]
