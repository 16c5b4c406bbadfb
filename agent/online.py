"""The online loop, which puts requests to a placer and books its answers."""

import time
from collections import defaultdict
from typing import Any

from slicebed.agent.placer import Placer
from slicebed.model.errors import InputError, InvalidPlacement
from slicebed.model.events import events
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Outcome, Placement, Rejection
from slicebed.model.requests import ChainRequest, Request
from slicebed.model.result import Decision, Result
from slicebed.model.schema import Id
from slicebed.model.workload import Workload

REFUSED = "the ledger refused the placement"
"""How the reason begins when a placer's answer broke a constraint."""


def refusals(result: Result) -> dict[Id, str]:
    """Return the ledger's cause for each request whose placement it refused on arrival."""
    return {
        decision.id: decision.outcome.reason.removeprefix(f"{REFUSED}: ")
        for decision in result.decisions
        if isinstance(decision.outcome, Rejection)
        and str(decision.outcome.reason).startswith(REFUSED)
    }


class Dispatcher:
    """A placer with the ledger that keeps it honest.

    With `headroom`, the placer is shown each chain's deadline shortened by that share.
    """

    def __init__(self, placer: Placer[Any], ledger: Ledger, headroom: float = 0.0) -> None:
        if not 0 <= headroom < 1:
            raise InputError(f"headroom is a share of the deadline, below 1; not {headroom:g}")
        self.placer, self.ledger, self.headroom = placer, ledger, headroom

    def arrive(self, request: Request) -> Outcome:
        """Decide a new request, and book it if it is accepted."""
        if not (self.headroom and isinstance(request, ChainRequest)):
            return self._book(request, self.placer.place(request, self.ledger.resources))
        shown = request.replace(deadline=request.deadline * (1 - self.headroom))
        outcome = self.placer.place(shown, self.ledger.resources)
        if isinstance(outcome, Rejection) and "deadline" in outcome.reason:
            asked = f"{request.deadline * 1e3:g} ms less {self.headroom * 100:g}% headroom"
            return Rejection(f"{outcome.reason} (the deadline is {asked})")
        return self._book(request, outcome)

    def resize(self, request: Request) -> Outcome:
        """Give a running request its new demands: in place, or remapped, or else not at all."""
        old = self.ledger.release(request.id)
        outcome = self._book(request, old.placement)
        if isinstance(outcome, Rejection):
            outcome = self._book(request, self.placer.remap(request, self.ledger.resources))
        if isinstance(outcome, Rejection):
            self.ledger.restore(old)
        return outcome

    def _book(self, request: Request, outcome: object) -> Outcome:
        if isinstance(outcome, Rejection):
            return outcome
        if not isinstance(outcome, Placement):
            raise InputError(
                f"{type(self.placer).__name__}.place must return a Placement or a Rejection, "
                f"not {outcome!r:.60}"
            )
        try:
            self.ledger.commit(request, outcome)
        except InvalidPlacement as refusal:
            return Rejection(f"{REFUSED}: {refusal}")
        return outcome


def run_online(
    workload: Workload, placer: Placer[Any], headroom: float = 0.0, name: str = ""
) -> Result:
    """Decide every request of `workload` with a fresh `placer`, which the result calls `name`."""
    ledger = Ledger(workload, placer.context.calibration)
    dispatcher = Dispatcher(placer, ledger, headroom)
    outcomes: dict[Id, list[Outcome]] = defaultdict(list)
    started = time.process_time()
    for _, kind, request in events(workload.requests):
        if kind == "arrival":
            outcomes[request.id].append(dispatcher.arrive(request))
        elif request.id not in ledger.resources.slices:
            continue
        elif kind == "resize":
            outcomes[request.id].append(dispatcher.resize(request))
        else:
            ledger.release(request.id)
    seconds = time.process_time() - started
    decisions = tuple(Decision(key, first, tuple(rest)) for key, (first, *rest) in outcomes.items())
    return Result(workload.substrate, decisions, seconds, name, placer.context.seed)
