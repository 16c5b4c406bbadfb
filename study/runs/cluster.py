"""Run cells on a Dask cluster, whose workers share no disk with this machine."""

import logging
import pickle
import threading
from collections.abc import Generator, Sequence
from typing import Any

from slicebed.model.errors import InputError, SlicebedError
from slicebed.study.pool import Failure, use_one_thread
from slicebed.study.runs.cell import Cell, Finished, run_cell
from slicebed.study.runs.provenance import own_modules

CONNECT_SECONDS = 10

# Threads of one worker would share its global generators and its count of processor time.
_ONE_AT_A_TIME = threading.Lock()


def _run_packed(packed: bytes) -> Finished | Failure:
    with _ONE_AT_A_TIME:
        cell = pickle.loads(packed)
        use_one_thread()
        return run_cell(cell)


def _pack(cell: Cell) -> bytes:
    """Serialise a cell with the code of a user's placer, which the workers do not have."""
    import cloudpickle

    modules = own_modules(cell.entrant.own) if cell.entrant.own else []
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(cell))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"{cell.entrant.name} cannot be sent to other machines: {error}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'slicebed[dask]'") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers: {error}") from None


def run_on_dask(
    cells: Sequence[Cell], address: str
) -> Generator[tuple[Cell, Finished | Failure], None, None]:
    """Yield each cell with its outcome as it finishes. Dask reruns the cells of a lost worker."""
    with _connect(address) as client:
        from distributed import KilledWorker, as_completed

        if not client.nthreads():
            logging.getLogger("slicebed").warning("Waiting for a worker to join %s.", address)
        waiting = {client.submit(_run_packed, _pack(cell), pure=False): cell for cell in cells}
        for future in as_completed(list(waiting), loop=client.loop):
            cell = waiting.pop(future)
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Failure("every worker that tried it died")
            except Exception as error:  # The worker could not even unpack the cell.
                if future.status != "error":
                    raise SlicebedError(f"lost the Dask scheduler at {address}") from None
                outcome = Failure(f"{type(error).__name__}: {error}")
            future.release()
            yield cell, outcome
