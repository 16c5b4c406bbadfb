"""Flow rules as plain data, shared by the compiler and the app."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

ANY_PORT = 0
NO_PORT = 0  # As `out_port`, it drops the frame.


class Slot(NamedTuple):
    """What a rule matches. A switch holds one rule in each slot."""

    dpid: int
    in_port: int
    eth_dst: str
    service_ip: str


class Rule(NamedTuple):
    """Send frames for `eth_dst` that enter switch `dpid` by `in_port` out of `out_port`.

    With a `service_ip`, the rule matches only IPv4 packets for that address, and turns them into
    packets from that address to the host with `host_ip` and `host_mac`.
    """

    dpid: int
    in_port: int
    eth_dst: str  # An address, or "address/mask".
    out_port: int
    service_ip: str = ""
    host_ip: str = ""
    host_mac: str = ""

    @property
    def slot(self) -> Slot:
        """What the rule matches."""
        return Slot(self.dpid, self.in_port, self.eth_dst, self.service_ip)

    @property
    def priority(self) -> int:
        """The OpenFlow priority: the narrower the match, the higher."""
        if self.service_ip:
            return 300
        if self.in_port != ANY_PORT:
            return 200
        return 10 if "/" in self.eth_dst else 20


class Step(NamedTuple):
    """Changes that may take effect in any order. Barriers part one step from the next."""

    add: Sequence[Rule] = ()  # A rule replaces the one in its slot.
    delete: Sequence[Rule] = ()
