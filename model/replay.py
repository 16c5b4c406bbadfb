"""Playing a result back against its workload, which also checks it."""

from collections import Counter
from collections.abc import Iterator

from slicebed.model.errors import InvalidPlacement
from slicebed.model.events import Event, events
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Placement, Slice
from slicebed.model.result import Result
from slicebed.model.workload import Workload


def check_belonging(workload: Workload, result: Result) -> None:
    """Raise `InvalidPlacement` unless `result` decides each request of `workload`, once."""
    listed = Counter(decision.id for decision in result.decisions)
    for request in workload.requests:
        if (times := listed.pop(request.id, 0)) != 1:
            raise InvalidPlacement(f"request {request.id!r} has {times} decisions, not one")
    if listed:
        raise InvalidPlacement(f"the workload has no request {next(iter(listed))!r}")


def replay(
    workload: Workload, result: Result, ledger: Ledger | None = None
) -> Iterator[tuple[Event, Placement | None]]:
    """Apply each event to `ledger`, then yield it with the placement it brought, if any.

    The resizes and departures of rejected requests are left out. Raises `InvalidPlacement` at the
    first broken constraint.
    """
    ledger = ledger or Ledger(workload)
    check_belonging(workload, result)
    outcomes = {each.id: iter((each.outcome, *each.resizes)) for each in result.decisions}
    for event in events(workload.requests):
        name = event.request.id
        if event.kind != "arrival" and name not in ledger.resources.slices:
            continue
        if event.kind == "departure":
            ledger.release(name)
            yield event, None
            continue
        outcome = next(outcomes[name], None)
        if outcome is None:
            raise InvalidPlacement(f"request {name!r} has no decision on its resize")
        if not isinstance(outcome, Placement):
            yield event, None
            continue
        if event.kind == "resize":
            ledger.release(name)
        try:
            ledger.commit(event.request, outcome)
        except InvalidPlacement as refusal:
            raise InvalidPlacement(f"request {name!r}: {refusal}") from None
        yield event, outcome


def still_present(workload: Workload, result: Result) -> list[Slice]:
    """Return the slices that run once the last request has been decided."""
    ledger = Ledger(workload)
    waiting, present = len(workload.requests), []
    for event, _ in replay(workload, result, ledger):
        waiting -= event.kind == "arrival"
        if event.kind == "arrival" and not waiting:
            present = list(ledger.resources.slices.values())
    return present
