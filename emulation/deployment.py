"""Installing slices: their rules in the switches, their VNFs, and their queues on links."""

import time
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from slicebed.controller.addresses import tag_bytes
from slicebed.controller.rulebook import Paths
from slicebed.emulation.infrastructure import Infrastructure
from slicebed.emulation.plan import flows_of, links_of, stages_of
from slicebed.emulation.recorder import Account, Recorder
from slicebed.emulation.servers import Servers
from slicebed.emulation.settings import Settings
from slicebed.emulation.shaping import SPARE_PACKETS
from slicebed.emulation.vnf import Counters, Stage
from slicebed.model.placement import Slice
from slicebed.model.requests import NetworkRequest
from slicebed.traffic.probe_format import proof_of

_Reservation = tuple[bytes, int]  # A tag and a link.


@dataclass
class Deployed:
    """An installed slice. After a move it also holds what it has left, until it settles."""

    slice: Slice
    accounts: list[Account]
    stages: list[tuple[int, Stage]] = field(default_factory=list)
    reservations: set[_Reservation] = field(default_factory=set)
    left_stages: dict[tuple[int, bytes], tuple[int, Stage]] = field(default_factory=dict)
    left_reservations: set[_Reservation] = field(default_factory=set)

    @property
    def all_stages(self) -> list[tuple[int, Stage]]:
        return [*self.stages, *self.left_stages.values()]


class Deployment:
    """Keeps switches, VNF hosts and shapers in step."""

    def __init__(
        self, settings: Settings, parts: Infrastructure, servers: Servers, recorder: Recorder
    ) -> None:
        self.dilation = 1.0
        self._settings, self._servers, self._recorder = settings, servers, recorder
        self._controller, self._shapers = parts.controller, parts.shapers
        self._speeds = settings.faults.speeds(settings.substrate).tolist()

    def install(self, slices: Sequence[Slice]) -> list[Deployed]:
        """Install all of `slices` or, if the switches refuse one, none."""
        deployed = [
            Deployed(held, list(map(self._recorder.open_account, flows_of(held, self._settings))))
            for held in slices
        ]
        service = self._settings.veth and self._settings.kind == "chains"
        paths: dict[Hashable, Paths] = {s.request.id: s.placement.paths for s in slices}
        self._controller.install_all(paths, service)
        self.configure(deployed)
        return deployed

    def move(self, moves: Sequence[tuple[Deployed, Slice]]) -> None:
        """Give slices their new form. What they leave keeps carrying packets until `settle`."""
        flows = [flows_of(held, self._settings) for _, held in moves]
        self._controller.move_all({held.request.id: held.placement.paths for _, held in moves})
        for (deployed, held), new_flows in zip(moves, flows, strict=True):
            deployed.slice = held
            for account, flow in zip(deployed.accounts, new_flows, strict=True):
                account.flow = flow
        self.configure([deployed for deployed, _ in moves])

    def configure(self, slices: Iterable[Deployed]) -> None:
        """Bring VNFs and queues into line with each slice's form and the dilation."""
        fresh: list[tuple[int, Stage]] = []
        running: list[tuple[int, Stage]] = []
        for deployed in slices:
            tags = list(map(tag_bytes, self._controller.tags(deployed.slice.request.id)))
            known = {(server, stage.tag): (server, stage) for server, stage in deployed.all_stages}
            if isinstance(deployed.slice.request, NetworkRequest):
                self._reserve(deployed, deployed.slice.request, tags)
            else:
                number = deployed.accounts[0].number
                deployed.stages = stages_of(
                    deployed.slice, number, tags, self._speeds, self.dilation
                )
            for server, stage in deployed.stages:
                (running if known.pop((server, stage.tag), None) else fresh).append((server, stage))
            deployed.left_stages = known
            self._update_accounts(deployed, tags)
        self._shapers.apply()
        # A running VNF is pointed at a new one only once that is there.
        self._servers.configure(fresh)
        self._servers.configure(running)

    def settle(self, slices: Sequence[Deployed]) -> None:
        """Delete what moves have left behind."""
        self._controller.settle(*(deployed.slice.request.id for deployed in slices))
        self._drop_what_was_left(slices)

    def remove(self, slices: Sequence[Deployed]) -> None:
        """Remove slices. Packets that are still on their way are lost."""
        self._recorder.close_accounts([each for held in slices for each in held.accounts])
        self._controller.remove(*(deployed.slice.request.id for deployed in slices))
        for deployed in slices:
            deployed.left_stages |= {(at, stage.tag): (at, stage) for at, stage in deployed.stages}
            deployed.left_reservations |= deployed.reservations
        self._drop_what_was_left(slices)

    def backlog_seconds(self, slices: Sequence[Deployed]) -> float:
        """The wall time after which what these slices' VNFs and links hold now will have left."""
        links = {link for held in slices for _, link in held.reservations | held.left_reservations}
        if self._settings.kind == "chains":
            links = self._shapers.links_of(p for held in slices for p in held.slice.placement.paths)
        clear_at = self._servers.clear_at(stage for held in slices for stage in held.all_stages)
        return max(self._shapers.backlog_seconds(links), clear_at - time.monotonic())

    def _reserve(self, deployed: Deployed, request: NetworkRequest, tags: list[bytes]) -> None:
        paths = deployed.slice.placement.paths
        wanted = {
            (tag, link): demand.bw
            for tag, path, demand in zip(tags, paths, request.links, strict=True)
            for link in self._shapers.links_of([path])
        }
        for (tag, link), bandwidth in wanted.items():
            self._shapers.reserve(tag, link, bandwidth)
        held = deployed.left_reservations | deployed.reservations
        deployed.reservations, deployed.left_reservations = set(wanted), held - wanted.keys()

    def _update_accounts(self, deployed: Deployed, tags: list[bytes]) -> None:
        for account in deployed.accounts:
            account.tag = tags[account.flow.link or 0]
            account.proof = proof_of(stage.stamp for _, stage in deployed.stages)
            account.counters = account.counters or [Counters() for _ in deployed.stages]
            account.receivers.add(account.flow.receiver)
            queues = sum(len(self._shapers.links_of([path])) for path in account.flow.paths)
            account.shaped = max(account.shaped, queues)
            account.own_queue = SPARE_PACKETS if deployed.reservations else 0
            account.links.update(links_of(self._settings.substrate, account.flow.paths))
            if not account.spells:
                account.history.clear()
            account.history.append((time.monotonic(), deployed.slice))

    def _drop_what_was_left(self, slices: Sequence[Deployed]) -> None:
        self._servers.remove(stage for held in slices for stage in held.left_stages.values())
        for deployed in slices:
            for tag, link in deployed.left_reservations:
                self._shapers.release(tag, link)
            deployed.left_stages, deployed.left_reservations = {}, set()
        self._shapers.apply()
