"""What is fixed for the life of a testbed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from slicebed.model.calibration import Calibration, checked_faults
from slicebed.model.errors import InputError
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Kind
from slicebed.model.substrate import Substrate
from slicebed.model.workload import NetworkWorkload, Workload
from slicebed.traffic.probe_format import ETHERNET_HEADER_BYTES, LARGEST_FRAME_BYTES, frame_bytes

VIRTUAL_LINK_FRAME_BYTES = 1000
STANDARD_FRAME_BYTES = 1500 + ETHERNET_HEADER_BYTES

#: A testbed takes a shell, and a pseudo-terminal, for each node.
MOST_NODES = 600

_TYPICAL_LINK_PPS = 300.0
_THIN_VIRTUAL_LINK_PPS = 5.0
_FASTEST_TYPICAL_LINK_PPS = 5000.0


@dataclass(frozen=True)
class Settings:
    """The network to build. `Settings.of(workload)` fills in what follows from a workload."""

    substrate: Substrate
    kind: Kind
    faults: Calibration = field(default_factory=Calibration)
    frame_bytes: int = LARGEST_FRAME_BYTES
    """The largest frame that links carry."""
    packets_per_unit: float = 1.0
    """For networks: the packets per second of model time that one unit of bandwidth stands for."""
    veth: bool = False
    """Make every link a veth pair, which can be captured and taken down, and not a patch port."""
    wired: frozenset[int] = frozenset()
    """The links that are veth pairs even without `veth`."""
    functions: Mapping[str, str] = field(default_factory=dict)
    """The users' own code for VNFs, by name, as FILE.py:FUNCTION."""
    ryu_manager: Path | None = None
    """Run the controller under this `ryu-manager`, and not under os-ken."""

    def __post_init__(self) -> None:
        checked_faults(self.faults, self.substrate)
        if len(self.substrate.nodes) > MOST_NODES:
            raise InputError(
                f"the testbed takes up to {MOST_NODES} nodes, "
                f"and this substrate has {len(self.substrate.nodes):,}"
            )

    @classmethod
    def of(cls, workload: Workload, **others: Any) -> Settings:
        """Return settings that suit `workload`, with any other field given by its name."""
        fitted: dict[str, Any]
        if isinstance(workload, NetworkWorkload):
            fitted = {"frame_bytes": STANDARD_FRAME_BYTES, "packets_per_unit": _scale(workload)}
        else:
            largest = max(checked_frame_bytes(request) for request in workload.requests)
            fitted = {"frame_bytes": max(largest, STANDARD_FRAME_BYTES)}
        return cls(workload.substrate, workload.kind, **fitted | others)


def checked_frame_bytes(request: ChainRequest, largest: int = LARGEST_FRAME_BYTES) -> int:
    """Return the length of a chain's frames, or refuse a packet that no link could carry."""
    length = frame_bytes(request.packet_bits)
    if length > largest:
        raise InputError(
            f"request {request.id!r}: packet_bits is {request.packet_bits:,} ({length:,} bytes), "
            f"and the testbed's largest frame has {8 * largest:,} bits ({largest:,} bytes)"
        )
    return length


def _scale(workload: NetworkWorkload) -> float:
    """Choose packets per unit so that typical links, and even thin demands, can be measured."""
    capacities = [link.bw for link in workload.substrate.links if link.bw]
    demands = [link.bw for request in workload.requests for link in request.links if link.bw]
    if not capacities:
        return 1.0
    typical = float(np.median(capacities))
    thin = float(np.quantile(demands, 0.1)) if demands else typical
    wanted = max(_TYPICAL_LINK_PPS / typical, _THIN_VIRTUAL_LINK_PPS / thin)
    return float(f"{min(wanted, _FASTEST_TYPICAL_LINK_PPS / typical):.2g}")
