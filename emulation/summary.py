"""The figures and verdicts of a run, as `summary.json` holds them. Times are in model seconds."""

from typing import Literal

from pydantic import ConfigDict

from slicebed.emulation.fidelity import Health
from slicebed.emulation.live.journal import Entry
from slicebed.model.calibration import Calibration
from slicebed.model.schema import Id, Kind, Record

Verdict = Literal["met", "borderline", "missed", "lossy", "broken", "idle"]

#: What each verdict means, for legends.
MEANINGS: dict[Verdict, str] = {
    "met": "no packet was lost and, for a chain, the estimated delay is within the deadline",
    "borderline": "past the deadline by no more than the testbed itself added",
    "missed": "the estimated delay is past the deadline",
    "lossy": "packets were lost to a full queue or a failed link",
    "broken": "packets vanished, skipped a VNF or reached the wrong host",
    "idle": "no packet was sent, or a VNF's function dropped them all",
}


class VnfCounts(Record):
    """Packets that reached a VNF, that found its queue full, and that its function dropped."""

    arrived: int
    overflowed: int
    filtered: int


class Delays(Record):
    """A chain's delay by the model, and what its packets say of the long run."""

    model_config = ConfigDict(allow_inf_nan=True)  # An unstable queue; it is written as null.

    deadline: float
    percentile: float | None
    """What the deadline bounds; None for the mean."""
    model_mean: float
    model: float
    """The model's figure for what the deadline bounds."""
    late: int
    """Delivered packets that took longer than the deadline."""
    excess: float | None
    """The mean of each packet's delay less the twin's."""
    estimated_mean: float | None
    """`model_mean` plus `excess`."""
    estimated: float | None
    """The long-run figure for what the deadline bounds."""


class FlowSummary(Record):
    """One chain, or the virtual link at position `link` of a network."""

    request: Id
    link: int | None
    type: str
    hosts: tuple[Id, ...]
    """Of a chain's VNFs, or of a virtual link's two ends."""
    rate: float
    """The packets/s that it asked to send."""
    rates: tuple[int, ...]
    """The packets/s booked for each VNF."""
    requested: float
    sent: int
    delivered: int
    filtered: int
    """Packets that a VNF's function dropped on purpose."""
    lost: int
    """All other packets that were not delivered."""
    misrouted: int
    vnfs: tuple[VnfCounts, ...]
    measured_mean: float | None
    measured_p99: float | None
    chain: Delays | None
    verdict: Verdict
    number: int = 0
    """What its frames carry as their flow, in a capture."""


class Totals(Record):
    """Sums over the run. `verdicts` counts flows."""

    requests: int
    accepted: int
    requested: float
    sent: int
    delivered: int
    filtered: int
    lost: int
    verdicts: dict[Verdict, int]


class Scale(Record):
    """How a virtual network's bandwidth maps to packets."""

    packets_per_unit: float
    """A link of capacity C carries C times this many packets/s, both directions together."""
    load: float
    """A virtual link of bandwidth B sends `load` · B · `packets_per_unit` packets/s."""
    frame_bytes: int


class Retry(Record):
    """A dilation that was given up."""

    dilation: float
    cause: str


class Summary(Record):
    """A run. `flows` has an entry for each of the recording's, in the same order."""

    workload: str
    kind: Kind
    placer: str
    seed: int
    seconds: float
    timeline: bool
    headroom: float | None
    """The share of each deadline that sizing kept free; None if the placement was given."""
    dilation: float
    retries: tuple[Retry, ...]
    datapath: str
    """Open vSwitch's: "kernel" or "userspace"."""
    controller: Literal["os-ken", "Ryu"]
    controller_restarts: int
    ready_seconds: float
    """The wall time that the testbed took to come up."""
    faults: Calibration
    """What the testbed was told."""
    calibration: Calibration
    """What the placer, the model and the twin were told."""
    scale: Scale | None
    health: Health
    totals: Totals
    events: tuple[Entry, ...]
    """What happened during a timeline, and to failed links."""
    flows: tuple[FlowSummary, ...]
