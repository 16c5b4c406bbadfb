"""The online loop turned inside out, for agents that ask for the next request themselves."""

from slicebed.model.calibration import Calibration
from slicebed.model.errors import InvalidPlacement
from slicebed.model.events import events
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Outcome, Placement, Rejection, Slice
from slicebed.model.requests import Request
from slicebed.model.workload import Workload


class Episode:
    """One pass through a workload, which stops at each request that needs a decision.

    That is an arrival, or a resize that does not fit where its request runs. Departures and other
    resizes happen on the way. Call `book` and `advance` in turn until the episode is `over`.
    """

    request: Request
    """The request to decide; once the episode is over, the last one."""

    def __init__(self, workload: Workload, calibration: Calibration | None = None) -> None:
        self.ledger = Ledger(workload, calibration)
        self.resources = self.ledger.resources
        self.over = False
        self._events = events(workload.requests)
        self._moving: Slice | None = None
        self.advance()

    @property
    def remapping(self) -> bool:
        """Whether the request is a running one that has outgrown its place."""
        return self._moving is not None

    def book(self, outcome: Outcome) -> Outcome:
        """Settle the present request. A placement that the ledger refuses becomes a rejection."""
        if isinstance(outcome, Placement):
            outcome = self._commit(self.request, outcome)
        if self._moving and isinstance(outcome, Rejection):
            self.ledger.restore(self._moving)
        self._moving = None
        return outcome

    def advance(self) -> None:
        """Move on to the next request that needs a decision."""
        for _, kind, request in self._events:
            if kind != "arrival":
                if request.id not in self.resources.slices:
                    continue
                old = self.ledger.release(request.id)
                if kind == "departure":
                    continue
                if isinstance(self._commit(request, old.placement), Placement):
                    continue
                self._moving = old
            self.request = request
            return
        self.over = True

    def _commit(self, request: Request, placement: Placement) -> Outcome:
        try:
            self.ledger.commit(request, placement)
        except InvalidPlacement as refusal:
            return Rejection(str(refusal))
        return placement
