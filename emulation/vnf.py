"""One VNF: a bounded queue in front of a server that takes a fixed time for each packet."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from slicebed.traffic.probe_format import PAYLOAD, PAYLOAD_OFFSET, extend_proof, is_probe

Function = Callable[[bytes], bytes | None]


@dataclass(frozen=True)
class Stage:
    """What a VNF host is told about one VNF of one chain. Times are seconds of wall time."""

    flow: int
    position: int
    name: str
    tag: bytes  # Frames with this destination address are for this VNF...
    next_tag: bytes  # ...and leave with this one.
    next_is_local: bool  # The next leg crosses no link.
    service: float  # The time for which a packet keeps the VNF busy.
    hold: float  # The time that the model charges after that, for sending and for switches.
    queue_limit: int  # Packets.

    @property
    def stamp(self) -> bytes:
        """The mark that this VNF leaves in a probe's proof."""
        return f"{self.flow}:{self.position}:{self.name};".encode()


@dataclass
class Counters:
    """Packets that reached a VNF, that found its queue full, and that its function dropped."""

    arrived: int = 0
    overflowed: int = 0
    filtered: int = 0

    def add(self, other: Counters) -> None:
        self.arrived += other.arrived
        self.overflowed += other.overflowed
        self.filtered += other.filtered


class Vnf:
    """Works out when each frame leaves from when it arrived, so that a late wake-up never adds up.

    Beside the real queue it keeps an ideal one, fed with the times at which probes would have
    arrived on an infinitely fast machine. The gap between the two is the testbed's own doing,
    whatever the VNF's rate.
    """

    def __init__(self, stage: Stage, function: Function | None = None) -> None:
        self.function = function
        self.counters = Counters()
        self.configure(stage)
        self.empty()

    def configure(self, stage: Stage) -> None:
        """Take a new rate or next hop, and keep the queue."""
        self.stage = stage
        self._stamp = stage.stamp
        self._longest_wait = stage.queue_limit * stage.service

    def empty(self) -> None:
        """Forget the packets in the queue."""
        self._free_at = self._ideally_free_at = -math.inf

    @property
    def clear_at(self) -> float:
        """When the last frame taken so far leaves."""
        return self._free_at + self.stage.hold

    def take(self, frame: bytearray, arrival: float) -> float | None:
        """Queue `frame` and rewrite it in place. Return when it leaves; None if it is dropped."""
        stage = self.stage
        self.counters.arrived += 1
        if self._free_at - arrival > self._longest_wait:
            self.counters.overflowed += 1
            return None
        self._free_at = max(self._free_at, arrival) + stage.service
        if is_probe(frame):
            flow, seq, proof, ideal = PAYLOAD.unpack_from(frame, PAYLOAD_OFFSET)
            self._ideally_free_at = max(self._ideally_free_at, ideal) + stage.service
            proof, ideal = extend_proof(proof, self._stamp), self._ideally_free_at + stage.hold
            PAYLOAD.pack_into(frame, PAYLOAD_OFFSET, flow, seq, proof, ideal)
        if self.function and not self._apply(self.function, frame):
            self.counters.filtered += 1
            return None
        frame[:6] = stage.next_tag
        return self._free_at + stage.hold

    def _apply(self, function: Function, frame: bytearray) -> bool:
        try:
            changed = function(bytes(frame))
        except (Exception, SystemExit) as error:
            raise RuntimeError(f"the function of {self.stage.name} raised {error!r}") from error
        if changed is None:
            return False
        if not isinstance(changed, bytes | bytearray):
            raise RuntimeError(
                f"the function of {self.stage.name} must return bytes or None, not {changed!r:.60}"
            )
        frame[:] = changed
        return True
