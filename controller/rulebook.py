"""The record of which slices are installed, with which tags and rules."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from slicebed.controller.addresses import service_ip
from slicebed.controller.compiler import compile_anchors, compile_leg, compile_service, plan_changes
from slicebed.controller.connectivity import compile_connectivity
from slicebed.controller.fabric import Fabric
from slicebed.controller.pool import Pool
from slicebed.controller.rules import Rule, Slot, Step

Paths = Sequence[Sequence[int]]


@dataclass(frozen=True)
class Slice:
    """An installed chain or virtual network. After a move it also holds what it has left."""

    service: int | None = None  # The number of its service address.
    paths: tuple[tuple[int, ...], ...] = ()
    tags: tuple[int, ...] = ()  # One for each path.
    legs: tuple[list[Rule], ...] = ()  # The rules of each path, in hop order.
    held_tags: frozenset[int] = frozenset()
    held_rules: Mapping[Slot, Rule] = field(default_factory=dict)


class Rulebook:
    """Decides every change of rules, and records it once `apply` has carried it out.

    `apply` takes effect whole or, if it raises, not at all. The same then holds for each method.
    """

    def __init__(
        self,
        fabric: Fabric,
        apply: Callable[[Sequence[Step]], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.fabric = fabric
        self.slices: dict[Hashable, Slice] = {}
        self.tags = Pool(clock)
        self._services = Pool(clock)
        self._apply = apply
        self._connectivity = compile_connectivity(fabric)

    def all_rules(self) -> list[Rule]:
        """Return every rule that the switches should hold."""
        held = (rule for slice_ in self.slices.values() for rule in slice_.held_rules.values())
        return [*compile_anchors(self.fabric), *self._connectivity, *held]

    def install(self, slices: Mapping[Hashable, Paths], service: bool = False) -> None:
        """Install slices, each with a service address if asked."""
        if twice := [key for key in slices if key in self.slices]:
            raise ValueError(f"slice {twice[0]!r} is already installed")
        empty = {key: Slice(self._services.take() if service else None) for key in slices}
        try:
            self._change({key: (empty[key], paths) for key, paths in slices.items()})
        except BaseException:
            for each in empty.values():
                self._release(each)
            raise

    def move(self, moves: Mapping[Hashable, Paths]) -> None:
        """Give slices new paths. Their old rules and tags stay until they `settle`."""
        self._change({key: (self.slices[key], paths) for key, paths in moves.items()})

    def settle(self, keys: Iterable[Hashable]) -> None:
        """Delete the rules and free the tags that moves have left behind."""
        settled = {}
        stale: list[Rule] = []
        for key in keys:
            old = self.slices[key]
            rules = _by_slot(old.legs)
            stale += (rule for slot, rule in old.held_rules.items() if slot not in rules)
            settled[key] = replace(old, held_tags=frozenset(old.tags), held_rules=rules)
        self._apply([Step(delete=stale)])
        for key, new in settled.items():
            self.tags.give_back(self.slices[key].held_tags - new.held_tags)
        self.slices.update(settled)

    def remove(self, *keys: Hashable) -> None:
        """Remove slices and free their tags."""
        rules = [rule for key in keys for rule in self.slices[key].held_rules.values()]
        self._apply([Step(delete=rules)])
        for key in keys:
            self._release(self.slices.pop(key))

    def avoid(self, down: Collection[int]) -> None:
        """Lead the hosts' own traffic around the links with these indices."""
        old, new = set(self._connectivity), compile_connectivity(self.fabric, down)
        # Old rules go first: a mix of two trees could hold a loop, and frames carry no hop limit.
        self._apply([Step(delete=sorted(old - set(new))), Step(add=sorted(set(new) - old))])
        self._connectivity = new

    def _change(self, changes: Mapping[Hashable, tuple[Slice, Paths]]) -> None:
        taken: list[int] = []
        try:
            drafts = {key: self._draft(old, paths, taken) for key, (old, paths) in changes.items()}
            present = _by_slot(old.held_rules.values() for old, _ in changes.values())
            self._apply(plan_changes(present, (leg for new in drafts.values() for leg in new.legs)))
        except BaseException:
            self.tags.give_back(taken)
            raise
        self.slices.update(drafts)

    def _draft(self, old: Slice, paths: Paths, taken: list[int]) -> Slice:
        """Return `old` on new paths. Tags that it had to take are appended to `taken`."""
        new_paths = tuple(tuple(int(node) for node in path) for path in paths)
        # A leg between the same two hosts keeps its tag, so that no host need learn of a reroute.
        ends = {leg: (path[:1], path[-1:]) for leg, path in enumerate(old.paths)}
        tags = []
        for leg, path in enumerate(new_paths):
            if ends.get(leg) == (path[:1], path[-1:]):
                tags.append(old.tags[leg])
            else:
                taken.append(self.tags.take())
                tags.append(taken[-1])
        legs = tuple(compile_leg(self.fabric, path, tag) for path, tag in zip(new_paths, tags))
        if old.service is not None and legs and legs[-1]:
            address = service_ip(old.service)
            legs[-1].append(compile_service(self.fabric, legs[-1][-1], new_paths[-1][-1], address))
        held_rules = {**old.held_rules, **_by_slot(legs)}
        return Slice(old.service, new_paths, tuple(tags), legs, old.held_tags | {*tags}, held_rules)

    def _release(self, slice_: Slice) -> None:
        self.tags.give_back(slice_.held_tags)
        if slice_.service is not None:
            self._services.give_back([slice_.service])


def _by_slot(legs: Iterable[Iterable[Rule]]) -> dict[Slot, Rule]:
    return {rule.slot: rule for leg in legs for rule in leg}
