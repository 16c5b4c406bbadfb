"""The VNF hosts of all servers. Each starts when its server is first used."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from slicebed.controller.fabric import Fabric
from slicebed.emulation.scheduling import Urgency
from slicebed.emulation.settings import Settings
from slicebed.emulation.vnf import Stage
from slicebed.emulation.vnf_host import HostReport, VnfHost
from slicebed.emulation.watchdog import Watchdog
from slicebed.emulation.worker import Worker
from slicebed.traffic.wire import Interface

Placed = Iterable[tuple[int, Stage]]
"""VNFs, each with the node of its server."""


class Servers:
    """Sends each VNF host the commands that concern it."""

    def __init__(
        self,
        settings: Settings,
        fabric: Fabric,
        interfaces: dict[int, Interface],
        watchdog: Watchdog,
    ) -> None:
        self.hosts: dict[int, Worker[VnfHost]] = {}
        self._settings, self._fabric = settings, fabric
        self._interfaces, self._watchdog = interfaces, watchdog

    def start(self, servers: Iterable[int]) -> None:
        """Start the hosts of these servers, unless they run."""
        for server in set(servers) - self.hosts.keys():
            self._start(server)

    def configure(self, placed: Placed) -> None:
        """Start these VNFs, or change those that run."""
        by_server = _by_server(placed)
        self.start(by_server)
        for server, stages in by_server.items():
            self.hosts[server].call(VnfHost.configure, stages)

    def remove(self, placed: Placed) -> None:
        """Stop these VNFs."""
        for server, stages in _by_server(placed).items():
            self.hosts[server].call(VnfHost.remove, [stage.tag for stage in stages])

    def clear_at(self, placed: Placed) -> float:
        """When the last frame that these VNFs hold now will have left, on the monotonic clock."""
        times = (
            self.hosts[server].call(VnfHost.clear_at, [stage.tag for stage in stages])
            for server, stages in _by_server(placed).items()
        )
        return max(times, default=-math.inf)

    def discard(self) -> None:
        """Drop every frame that any VNF holds."""
        for host in list(self.hosts.values()):
            host.call(VnfHost.discard)

    def take_reports(self) -> list[HostReport]:
        """Return what each host counted since the last call."""
        return [host.call(VnfHost.take_report) for host in list(self.hosts.values())]

    def _start(self, server: int) -> None:
        settings = self._settings
        host = Worker(
            f"the VNF host on {self._fabric.ids[server]}",
            f"vnf-{self._fabric.names[server]}",
            Urgency.VNF_HOST,
            partial(VnfHost, self._interfaces[server], settings.frame_bytes, settings.functions),
        )
        self._watchdog.watch(host.pid, host.cause_of_death)
        self.hosts[server] = host


def _by_server(placed: Placed) -> dict[int, list[Stage]]:
    stages = defaultdict(list)
    for server, stage in placed:
        stages[server].append(stage)
    return stages
