"""A run on the testbed, made up from the analytic model."""

import numpy as np

from slicebed.api.place import place
from slicebed.emulation.measurement import Measurement
from slicebed.emulation.outcomes import summarise
from slicebed.emulation.recording import FlowRecord, Recording
from slicebed.emulation.settings import Settings
from slicebed.model.calibration import Calibration
from slicebed.model.replay import still_present
from slicebed.model.simulation import AnalyticProbe
from slicebed.traffic.packets import Packets


def simulated_run(workload, placer, faults=None, seconds=0.5):
    """Return the result, summary and recording that a perfect testbed would give."""
    faults = faults or Calibration()
    result = place(workload, placer)
    slices = {held.request.id: held for held in still_present(workload, result)}
    flows = []
    for trace in AnalyticProbe(workload.substrate, faults).measure([*slices.values()], seconds, 0):
        arrived = trace.received * 0
        seen_at = np.zeros(len(trace.sent) - trace.lost, dtype=np.int64)
        packets = Packets(trace.sent, trace.sent, trace.received, trace.received, arrived, seen_at)
        flows.append(
            FlowRecord(
                history=((0.0, slices[trace.request]),),
                link=trace.link,
                rate=len(trace.sent) / seconds,
                legs=1,
                requested=len(trace.sent),
                packets=packets,
                proof=0,
                receivers=frozenset([0]),
                counters=(),
                shaped=1,
            )
        )
    recording = Recording(tuple(flows), 4.5, Packets.none(), 0, (0, 0), 1, False, "kernel", 0)
    run = {"seed": 0, "timeline": False, "headroom": 0.0, "ready_seconds": 1.0, "events": ()}
    settings = Settings.of(workload, faults=faults)
    run |= {"workload": workload.name, "seconds": seconds}
    summary = summarise(Measurement(recording), settings, result, Calibration(), **run)
    return result, summary, recording
