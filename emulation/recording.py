"""What a testbed observed: every flow's packets, and how well the machine kept up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slicebed.emulation.vnf import Counters
from slicebed.model.placement import Slice
from slicebed.model.probe import Trace
from slicebed.model.schema import Floats
from slicebed.traffic.packets import Packets


@dataclass(frozen=True, eq=False)
class FlowRecord:
    """One chain or virtual link. Times are in seconds of model time."""

    history: tuple[tuple[float, Slice], ...]
    """Each form that the slice took, with the time from which it held."""
    link: int | None
    rate: float
    legs: int
    requested: float
    """The flow's rate times the time for which it ran."""
    packets: Packets
    proof: int
    """What a packet that passed the right VNFs in the right order carries."""
    receivers: frozenset[int]
    counters: tuple[Counters, ...]
    """One for each VNF."""
    shaped: int
    """How many of the links that it crosses are shaped."""
    number: int = 0
    """What its frames carry as their flow."""
    own_queue: int = 0
    """On each shaped link, so many places are for its packets alone."""
    cut: bool = False
    """Whether a link that it crossed was down at some time."""

    @property
    def slice(self) -> Slice:
        """The slice in its last form."""
        return self.history[-1][1]

    @property
    def trace(self) -> Trace:
        return Trace(self.slice.request.id, self.link, self.packets.sent, self.packets.received)

    @property
    def delivered(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.packets.received)))

    @property
    def filtered(self) -> int:
        """Packets that a VNF's function dropped on purpose."""
        return sum(counters.filtered for counters in self.counters)

    @property
    def lost(self) -> int:
        return max(0, len(self.packets.sent) - self.delivered - self.filtered)

    @property
    def vanished(self) -> int:
        """Packets that were lost, though neither to a full queue nor to a failed link."""
        if self.cut:
            return 0
        if not self.shaped:
            return self.lost - sum(counters.overflowed for counters in self.counters)
        # Only its own earlier packets can fill its queue. Half is asked for, to be safe.
        sent, received = self.packets.sent, self.packets.received
        lost = np.isnan(received)
        on_the_way = np.cumsum(~lost)[lost] - np.searchsorted(np.sort(received), sent[lost])
        return int(np.count_nonzero(on_the_way < self.own_queue // 2))

    @property
    def misrouted(self) -> int:
        """Packets that skipped or swapped a VNF, reached a wrong host, or arrived twice."""
        proofs, seen_at = self.packets.proofs, self.packets.seen_at
        unproven = np.count_nonzero(proofs[~np.isnan(proofs)] != self.proof)
        strays = len(seen_at) - sum(np.count_nonzero(seen_at == node) for node in self.receivers)
        return int(unproven + max(strays, len(seen_at) - self.delivered))


@dataclass(frozen=True, eq=False)
class Recording:
    """Everything since the testbed was last asked. Times are in seconds of model time."""

    flows: tuple[FlowRecord, ...]
    dilation: float
    bypass: Packets
    """A thin flow through the switch daemon alone, past every VNF and shaper."""
    socket_drops: int
    """Frames that a VNF host, the sink or the switch daemon was too slow to read."""
    host_lateness: tuple[float, float]
    """How long after they were due the VNF hosts sent frames: mean and worst."""
    longest_stall: float
    """The longest pause of the machine that the links' queues are sure to absorb."""
    links_failed: bool
    datapath: str
    controller_restarts: int

    @cached_property
    def bypass_delays(self) -> Floats:
        """The delays of the bypass flow; a single 0 if none of its packets has arrived."""
        delays = self.bypass.received - self.bypass.sent
        delays = delays[~np.isnan(delays)]
        return delays if len(delays) else np.zeros(1)

    @property
    def traces(self) -> list[Trace]:
        return [flow.trace for flow in self.flows]
