"""Links with a capacity: a token bucket for each, with a queue for each flow that crosses it.

Under virtual networks every link is shaped. Its capacity is shared by both directions, so both
ends hand their frames to one `ifb` device, which does the shaping. Under chains only slow links
are, each direction by itself: the ledger keeps the others below their capacity.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from slicebed.controller.fabric import Fabric, Port
from slicebed.emulation.commands import batch, load_module, run
from slicebed.emulation.plan import links_of
from slicebed.emulation.settings import VIRTUAL_LINK_FRAME_BYTES, Settings
from slicebed.model.errors import SlicebedError
from slicebed.model.placement import Path
from slicebed.traffic.wire import Interface

#: A link buffers this much model time at its real capacity, but at least so many packets.
BUFFER_SECONDS = 0.1
BUFFER_PACKETS = 64
#: Each flow's queue has its share of that, and this many places more.
SPARE_PACKETS = 32

_SLOWEST = 100.0  # Bytes/s. Below that, the time of a burst overflows tc's arithmetic.
_FASTEST = 1e10  # Bytes/s. No machine fills such a link, and tc cannot count much further.
_BURST_SECONDS = 0.001  # What a late timer may catch up on.
_WHOLE, _OTHER = 1, 2  # The classes of the whole link, and of frames with no class of their own.
_LAST_CLASS = 0xFFF  # The u32 classifier numbers its entries with twelve bits.


@dataclass
class _Lane:
    """One token bucket. `capacity` is the declared one, in bytes per second of model time."""

    device: str
    pid: int | None  # Of the host whose namespace holds the device.
    capacity: float
    share: float  # The part of it that the link really carries.
    buffer: int  # Packets.
    classes: dict[bytes, tuple[int, float]] = field(default_factory=dict)  # Number, booked share.


def shaped_links(settings: Settings) -> set[int]:
    """Return the links that get a capacity."""
    shares = settings.faults.link_shares(settings.substrate)
    return {link for link, share in enumerate(shares) if settings.kind == "networks" or share < 1}


class Shapers:
    """Each flow is sure of the share of a link that it booked, and may borrow what is idle."""

    def __init__(self, settings: Settings, fabric: Fabric, hosts: dict[int, Interface]) -> None:
        self._settings = settings
        self._dilation = 1.0
        self._lanes: dict[int, list[_Lane]] = {}
        self._pending: dict[int | None, list[str]] = defaultdict(list)
        pids = {fabric.hosts[node].name: interface.pid for node, interface in hosts.items()}
        shaped, shares = shaped_links(settings), settings.faults.link_shares(settings.substrate)
        for cable in fabric.cables:
            if cable.link is not None and cable.link in shaped:
                self._add_link(cable.link, (cable.a, cable.b), pids, float(shares[cable.link]))
        if settings.kind == "networks" and shaped:
            load_module("ifb", "numifbs=0")  # Or loading it would add devices to the machine.
            batch("ip", [f"link add name {lane.device} up type ifb" for lane in self._all_lanes()])
        for lane in self._all_lanes():
            self._pending[lane.pid].append(
                f"qdisc add dev {lane.device} root handle 1: htb default {_OTHER:x}"
            )
            self._set_link_rate(lane)
            self._set_queue(lane, _OTHER, lane.buffer)
        self.apply()

    @property
    def longest_stall(self) -> float:
        """The pause of the machine, in model time, whose backlog every queue is sure to hold."""
        size = self._frame_bytes
        spans = (
            lane.buffer * size / (lane.capacity * lane.share)
            for lane in self._all_lanes()
            if lane.capacity
        )
        return min(spans, default=float("inf")) / 2

    def links_of(self, paths: Iterable[Path]) -> set[int]:
        """Return the shaped links that these paths cross."""
        return {link for link in links_of(self._settings.substrate, paths) if link in self._lanes}

    def set_dilation(self, dilation: float) -> None:
        """Slow every link down. Like the next three methods, it takes effect at `apply`."""
        self._dilation = dilation
        for lane in self._all_lanes():
            self._set_link_rate(lane)
            for number, booked in lane.classes.values():
                self._set_rate(lane, number, booked)

    def reserve(self, tag: bytes, link: int, bandwidth: float) -> None:
        """Give the frames with `tag` their own queue on a link, sure of `bandwidth` units."""
        (lane,) = self._lanes[link]
        booked = min(1.0, bandwidth / (self._settings.substrate.links[link].bw or 1.0))
        is_new = tag not in lane.classes
        number = self._free_class(lane, link) if is_new else lane.classes[tag][0]
        lane.classes[tag] = number, booked
        self._set_rate(lane, number, booked)
        self._set_queue(lane, number, SPARE_PACKETS + round(booked * lane.buffer))
        if is_new:
            self._add_filter(lane, number, tag, f"1:{number:x}")

    def release(self, tag: bytes, link: int) -> None:
        """Undo `reserve`."""
        (lane,) = self._lanes[link]
        number, _ = lane.classes.pop(tag)
        self._pending[lane.pid] += [
            f"filter del {_filter(lane, number)}",
            f"class del dev {lane.device} classid 1:{number:x}",
        ]

    def exempt(self, tag: bytes, path: Path) -> None:
        """Let the frames with `tag` pass unshaped."""
        for link in self.links_of([path]):
            for lane in self._lanes[link]:
                self._add_filter(lane, _WHOLE, tag, "1:0")

    def apply(self) -> None:
        """Carry out the changes asked for so far."""
        pending, self._pending = self._pending, defaultdict(list)
        for pid, lines in pending.items():
            batch("tc", lines, pid)

    def backlog_seconds(self, links: Iterable[int]) -> float:
        """The wall time in which these links will have sent what waits on them now."""
        lanes = {(lane.pid, lane.device): lane for link in links for lane in self._lanes[link]}
        longest = 0.0
        for pid in {pid for pid, _ in lanes}:
            for qdisc in json.loads(run("tc", "-stats", "-json", "qdisc", "show", pid=pid)):
                if qdisc.get("root") and (lane := lanes.get((pid, qdisc["dev"]))):
                    longest = max(longest, qdisc["backlog"] / self._wall_rate(lane, 1.0))
        return longest

    @property
    def _frame_bytes(self) -> int:
        is_chains = self._settings.kind == "chains"
        return self._settings.frame_bytes if is_chains else VIRTUAL_LINK_FRAME_BYTES

    def _all_lanes(self) -> list[_Lane]:
        return [lane for lanes in self._lanes.values() for lane in lanes]

    def _add_link(
        self, link: int, ends: tuple[Port, Port], pids: dict[str, int], share: float
    ) -> None:
        settings, bandwidth = self._settings, self._settings.substrate.links[link].bw
        if settings.kind == "chains":
            capacity = bandwidth * 1e6 / 8
            places = [(end.interface, pids.get(end.device)) for end in ends]
        else:
            capacity = bandwidth * settings.packets_per_unit * VIRTUAL_LINK_FRAME_BYTES
            places = [(f"link_{link}", None)]
            for end in ends:
                self._pending[None] += [
                    f"qdisc add dev {end.interface} root handle 1: htb",
                    f"filter add dev {end.interface} parent 1: protocol all u32 match u32 0 0 "
                    f"action mirred egress redirect dev link_{link}",
                ]
        held = BUFFER_SECONDS * min(capacity * share, _FASTEST)
        buffer = max(BUFFER_PACKETS, round(held / self._frame_bytes))
        self._lanes[link] = [_Lane(name, pid, capacity, share, buffer) for name, pid in places]

    def _wall_rate(self, lane: _Lane, booked: float) -> float:
        return min(_FASTEST, max(_SLOWEST, lane.capacity * lane.share * booked / self._dilation))

    def _set_link_rate(self, lane: _Lane) -> None:
        self._set_rate(lane, _WHOLE, 1.0)
        self._set_rate(lane, _OTHER, 0.0)

    def _set_rate(self, lane: _Lane, number: int, booked: float) -> None:
        rate, ceiling = self._wall_rate(lane, booked), self._wall_rate(lane, 1.0)
        parent = "1:" if number == _WHOLE else f"1:{_WHOLE:x}"
        size = self._frame_bytes
        self._pending[lane.pid].append(
            f"class replace dev {lane.device} parent {parent} classid 1:{number:x} htb "
            f"rate {rate:.0f}bps burst {size + rate * _BURST_SECONDS:.0f} "
            f"ceil {ceiling:.0f}bps cburst {size + ceiling * _BURST_SECONDS:.0f} quantum {size}"
        )

    def _set_queue(self, lane: _Lane, number: int, packets: int) -> None:
        self._pending[lane.pid].append(
            f"qdisc replace dev {lane.device} parent 1:{number:x} handle {number:x}: "
            f"pfifo limit {packets}"
        )

    def _add_filter(self, lane: _Lane, number: int, tag: bytes, target: str) -> None:
        self._pending[lane.pid].append(
            f"filter add {_filter(lane, number)} match ether dst {tag.hex(':')} flowid {target}"
        )

    def _free_class(self, lane: _Lane, link: int) -> int:
        taken = {number for number, _ in lane.classes.values()}
        for number in range(_OTHER + 1, _LAST_CLASS + 1):
            if number not in taken:
                return number
        raise SlicebedError(
            f"the testbed carries up to {len(taken):,} virtual links on one link, "
            f"and {self._settings.substrate.link_name(link)} has more"
        )


def _filter(lane: _Lane, number: int) -> str:
    return f"dev {lane.device} parent 1: protocol all prio 1 handle 800::{number:x} u32"
