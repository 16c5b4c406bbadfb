"""The Mininet CLI on a testbed of its own."""

from functools import partial
from pathlib import Path

from slicebed.agent.online import Dispatcher
from slicebed.agent.registry import PlacerSpec, make_placer
from slicebed.emulation.live.desk import Session
from slicebed.emulation.live.terminal import interact
from slicebed.emulation.settings import Settings
from slicebed.model.calibration import Calibration
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Outcome
from slicebed.model.replay import still_present
from slicebed.model.requests import Request
from slicebed.model.result import Result
from slicebed.model.workload import Workload


def open_cli(
    workload: Workload,
    result: Result,
    placer: PlacerSpec | None,
    *,
    settings: Settings,
    known: Calibration,
    dilation: float | None,
    weights: Path | str | None,
    seed: int,
    headroom: float,
) -> None:
    """Run the slices that are still present, and take commands from standard input until `exit`.

    Needs root. `placer`, `weights`, `seed` and `headroom` decide the requests that the user adds.
    """
    # To the placer each added request is the only one to come, so it saves no room for others.
    alone = workload.replace(horizon=1)
    decide = partial(_decide, alone, placer, Path(weights) if weights else None, seed, headroom)
    session = Session(workload, still_present(workload, result), decide, known, dilation)
    interact(settings, session)


def _decide(
    workload: Workload,
    spec: PlacerSpec | None,
    weights: Path | None,
    seed: int,
    headroom: float,
    request: Request,
    ledger: Ledger,
) -> Outcome:
    return Dispatcher(make_placer(spec, workload, weights, seed), ledger, headroom).arrive(request)
