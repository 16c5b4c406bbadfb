"""Run cells on a Dask cluster, whose workers share no disk with this machine."""

import logging
import pickle
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import LazyImportType, ModuleType
from typing import Any

from slicebed.model.errors import InputError, SlicebedError
from slicebed.study.pool import Failure, Worker, allow_children
from slicebed.study.runs.cell import Cell, Finished, run_cell
from slicebed.study.runs.provenance import own_modules

CONNECT_SECONDS = 10

_THIS_THREAD = threading.local()


def _run_packed(packed: bytes) -> Finished | Failure:
    try:
        cell = pickle.loads(packed)
    except Exception as error:  # Such as a library that the placer needs and this machine lacks.
        return Failure.of(error)
    return run_cell(cell)


def _run_apart(packed: bytes) -> Finished | Failure:
    """Run a cell in a process that this thread of a Dask worker keeps for itself.

    In the worker, a cell would share the global generators and the count of processor time with
    Dask and with other cells, and a crash would take them all down.
    """
    worker = getattr(_THIS_THREAD, "worker", None)
    if worker is None or worker.pipe.closed:
        allow_children()
        worker = _THIS_THREAD.worker = Worker(_run_packed, fresh=True)
    worker.begin(packed)
    return worker.answer()


def _fully_loaded(placer: type) -> list[ModuleType]:
    """Return a placer's own modules with their lazy imports carried out, as none can be pickled."""
    modules = own_modules(placer)
    for module in modules:
        for name, value in list(vars(module).items()):
            if isinstance(value, LazyImportType):
                setattr(module, name, value.resolve())
    return modules if modules == own_modules(placer) else _fully_loaded(placer)


def _pack(cell: Cell) -> bytes:
    """Serialise a cell with the code of a user's placer, which the workers do not have."""
    import cloudpickle  # type: ignore[import-untyped]

    modules: list[ModuleType] = []
    try:
        modules = _fully_loaded(cell.entrant.own) if cell.entrant.own else []
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        return bytes(cloudpickle.dumps(cell))
    except (pickle.PicklingError, TypeError, ImportError) as error:
        raise InputError(f"{cell.entrant.name} cannot be sent to other machines: {error}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'slicebed[dask]'") from None
    client: Any = Client.__new__(Client)  # So that it can be closed if it fails to connect.
    with ExitStack() as ending:
        try:
            get_address_host(address)  # A client with a malformed address cannot even be closed.
            ending.callback(_close, client)
            client.__init__(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {address}: no Dask scheduler answers: {error}") from None
        yield client


def _close(client: Any) -> None:
    """End the client's thread too, which outlives a lost scheduler and makes forking unsafe."""
    client.close()
    if hasattr(client, "_loop_runner"):
        client._loop_runner.stop()


def run_on_dask(cells: Sequence[Cell], address: str) -> Generator[tuple[Cell, Finished | Failure]]:
    """Yield each cell with its outcome as it finishes. Dask reruns the cells of a lost worker."""
    with _connect(address) as client:
        from distributed import KilledWorker, as_completed

        if not client.nthreads():
            logging.getLogger("slicebed").warning("Waiting for a worker to join %s.", address)
        waiting = {client.submit(_run_apart, _pack(cell), pure=False): cell for cell in cells}
        for future in as_completed(list(waiting), loop=client.loop):
            cell = waiting.pop(future)
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Failure("every worker that tried it died")
            except Exception as error:  # Such as a worker without slicebed.
                if future.status != "error":
                    raise SlicebedError(f"lost the Dask scheduler at {address}") from None
                outcome = Failure.of(error)
            future.release()
            yield cell, outcome
