"""The switches, hosts and cables that stand for a substrate.

Every host has exactly one interface. A server with a single link to a switch is plugged into that
switch. Any other host (one with several links, one linked to another host, or one whose node also
forwards) gets a switch of its own, `NAME_sw`, which carries the node's links.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from slicebed.controller.addresses import host_ip, host_mac
from slicebed.controller.names import safe_names
from slicebed.model.schema import Kind
from slicebed.model.substrate import Substrate

_LONGEST_INTERFACE_NAME = 15


@dataclass(frozen=True)
class Port:
    """One end of a cable."""

    device: str  # The name of a switch or a host.
    dpid: int | None  # None on a host.
    number: int  # The OpenFlow port; 0 on a host.

    @property
    def interface(self) -> str:
        """The name of the port's network interface."""
        name = f"{self.device}-eth{self.number}"
        return name if len(name) <= _LONGEST_INTERFACE_NAME else f"dp{self.dpid}-p{self.number}"


@dataclass(frozen=True)
class Switch:
    """An Open vSwitch bridge."""

    node: int
    name: str
    dpid: int


@dataclass(frozen=True)
class Host:
    """A network namespace with one interface."""

    node: int
    name: str
    mac: str
    ip: str
    port: Port  # Its own interface.
    uplink: Port  # The switch port that it is plugged into.


@dataclass(frozen=True)
class Cable:
    """A connection between two ports."""

    a: Port
    b: Port
    link: int | None  # The substrate link from a's node to b's; None from a host to its own switch.


class Fabric:
    """What the testbed builds and the controller programs. Nodes and links are indices."""

    def __init__(
        self,
        ids: Sequence[str | int],
        links: Sequence[tuple[int, int]],
        hosts: Sequence[int],
        forwarders: Collection[int],
    ) -> None:
        """Describe a graph. `hosts` are numbered in the order given; paths cross `forwarders`."""
        self.ids = list(ids)
        self.links = list(links)
        self.forwarders = frozenset(forwarders)
        self.names = safe_names(ids)
        self.switches = self._choose_switches(frozenset(hosts))
        self.hosts: dict[int, Host] = {}
        self.cables: list[Cable] = []
        self._ports_used = dict.fromkeys(self.switches, 0)
        self._toward: dict[tuple[int, int], Port] = {}

        uplinks = {}
        for link, (u, v) in enumerate(self.links):
            a, b = self._new_port(u), self._new_port(v)
            self.cables.append(Cable(a, b, link))
            self._toward[u, v], self._toward[v, u] = a, b
            uplinks[u], uplinks[v] = b, a
        for number, node in enumerate(hosts, start=1):
            name = self.names[node]
            port = Port(name, None, 0)
            if node in self.switches:
                uplinks[node] = self._new_port(node)
                self.cables.append(Cable(port, uplinks[node], None))
            mac, ip = host_mac(number), host_ip(number)
            self.hosts[node] = Host(node, name, mac, ip, port, uplinks[node])

    @classmethod
    def of(cls, substrate: Substrate, kind: Kind) -> Fabric:
        """Describe a substrate. Under chains only switches forward; under networks all nodes do."""
        graph = substrate.graph
        links = [(u, v) for u, v in graph.ends.tolist()]
        servers = graph.servers.tolist()
        if kind == "networks":
            return cls(substrate.ids, links, servers, range(len(substrate.nodes)))
        switches = graph.is_switch.nonzero()[0].tolist()
        return cls(substrate.ids, links, [*servers, substrate.gateway], switches)

    def port(self, node: int, neighbour: int) -> Port:
        """Return the port by which `node` reaches `neighbour`; `KeyError` if they are unlinked."""
        return self._toward[node, neighbour]

    def switch_with(self, dpid: int) -> Switch:
        """Return the switch that has this datapath id."""
        return self.switches[dpid - 1]

    def linked(self, u: int, v: int) -> bool:
        """Tell whether a link joins two nodes."""
        return (u, v) in self._toward

    def _choose_switches(self, hosts: frozenset[int]) -> dict[int, Switch]:
        neighbours: list[list[int]] = [[] for _ in self.ids]
        for u, v in self.links:
            neighbours[u].append(v)
            neighbours[v].append(u)
        switches = {}
        for node, name in enumerate(self.names):
            around = neighbours[node]
            if node not in hosts:
                switches[node] = Switch(node, name, node + 1)
            elif node in self.forwarders or len(around) != 1 or around[0] in hosts:
                switches[node] = Switch(node, f"{name}_sw", node + 1)
        return switches

    def _new_port(self, node: int) -> Port:
        if node not in self.switches:
            return Port(self.names[node], None, 0)
        self._ports_used[node] += 1
        switch = self.switches[node]
        return Port(switch.name, switch.dpid, self._ports_used[node])
