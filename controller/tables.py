"""The app's decisions: keep switches at the wanted rules, and make changes whole or not at all.

Nothing here knows a socket or a clock. The app passes in what happened, and the time.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from slicebed.controller.rules import Rule, Slot, Step


class Channel(Protocol):
    """The connection to one switch."""

    def send(self, step: Step) -> int:
        """Send the changes and a barrier, and return the barrier's id."""


@dataclass
class _Transaction:
    steps: deque[Step]
    deadline: float
    waiting: set[int] = field(default_factory=set)  # Switches that have yet to confirm.
    needed: set[int] = field(default_factory=set)  # Those to wait for even while they are away.
    undo: list[Step] = field(default_factory=list)
    failure: Failure | None = None
    undoing: bool = False


@dataclass(frozen=True)
class Failure:
    """Why a change was rolled back."""

    dpid: int
    cause: str


class Tables:
    """The rules that each switch should hold, and the one change in progress."""

    def __init__(self, rules: Iterable[Rule], finished: Callable[[Failure | None], None]) -> None:
        """Start from `rules`. `finished` is called once for each `begin`."""
        self._wanted: defaultdict[int, dict[Slot, Rule]] = defaultdict(dict)
        for rule in rules:
            self._wanted[rule.dpid][rule.slot] = rule
        self._finished = finished
        self._channels: dict[int, Channel] = {}
        self._barriers: dict[int, int] = {}  # Each switch's last, until it is answered.
        self._transaction: _Transaction | None = None

    def wanted(self, dpid: int) -> list[Rule]:
        """Return the rules that a switch should hold."""
        return list(self._wanted[dpid].values())

    def begin(self, steps: Sequence[Step], deadline: float, after: Iterable[int] = ()) -> None:
        """Carry out `steps`, once the switches in `after` are connected and up to date."""
        late = {dpid for dpid in after if dpid not in self._channels or dpid in self._barriers}
        self._transaction = _Transaction(deque(steps), deadline, late, set(late))
        self._advance()

    def connected(self, dpid: int, channel: Channel) -> None:
        """Send all its rules to a switch that has connected."""
        self._channels[dpid] = channel
        self._barriers[dpid] = channel.send(Step(add=self.wanted(dpid)))

    def disconnected(self, dpid: int) -> None:
        """Note that a switch is away. It catches up when it returns."""
        self._channels.pop(dpid, None)
        self._barriers.pop(dpid, None)
        if self._transaction and dpid not in self._transaction.needed:
            self._stop_waiting(dpid)

    def confirmed(self, dpid: int, barrier: int) -> None:
        """Note that a switch has answered a barrier."""
        if self._barriers.get(dpid) == barrier:
            del self._barriers[dpid]
            self._stop_waiting(dpid)

    def refused(self, dpid: int, cause: str) -> None:
        """Note that a switch has sent an error. It precedes the answer to the barrier."""
        transaction = self._transaction
        if transaction and dpid in transaction.waiting and not transaction.failure:
            transaction.failure = Failure(dpid, cause)

    def tick(self, now: float) -> None:
        """Give up on the switches that have not answered by the deadline."""
        transaction = self._transaction
        if transaction and now >= transaction.deadline:
            dpid = min(transaction.waiting)
            cause = "did not answer" if dpid in self._channels else "is not connected"
            transaction.failure = transaction.failure or Failure(dpid, cause)
            transaction.waiting.clear()
            self._advance()

    def _stop_waiting(self, dpid: int) -> None:
        if self._transaction:
            self._transaction.waiting.discard(dpid)
            self._advance()

    def _advance(self) -> None:
        while (transaction := self._transaction) and not transaction.waiting:
            if transaction.failure and not transaction.undoing:
                transaction.steps = deque(reversed(transaction.undo))
                transaction.undoing = True
            if transaction.steps:
                self._start(transaction, transaction.steps.popleft())
            else:
                self._transaction = None
                self._finished(transaction.failure)

    def _start(self, transaction: _Transaction, step: Step) -> None:
        transaction.undo.append(self._record(step))
        adds, deletes = _by_switch(step.add), _by_switch(step.delete)
        transaction.needed = set() if transaction.undoing else set(adds)
        reached = (adds.keys() | deletes.keys()) & self._channels.keys()
        transaction.waiting = transaction.needed | reached
        for dpid in reached:
            self._barriers[dpid] = self._channels[dpid].send(Step(adds[dpid], deletes[dpid]))

    def _record(self, step: Step) -> Step:
        """Change the wanted rules, and return the step that changes them back."""
        restore, drop = [], []
        for rule in step.delete:
            if old := self._wanted[rule.dpid].pop(rule.slot, None):
                restore.append(old)
        for rule in step.add:
            table = self._wanted[rule.dpid]
            if rule.slot in table:
                restore.append(table[rule.slot])
            else:
                drop.append(rule)
            table[rule.slot] = rule
        return Step(restore, drop)


def _by_switch(rules: Iterable[Rule]) -> defaultdict[int, list[Rule]]:
    groups = defaultdict(list)
    for rule in rules:
        groups[rule.dpid].append(rule)
    return groups
