"""Virtual networks on shaped links. A link carries 300 packets/s, and c–d half of that."""

import numpy as np
import pytest

from slicebed.emulation.emulator import Emulator
from slicebed.emulation.measurement import Traffic
from slicebed.emulation.settings import Settings
from slicebed.model.calibration import Calibration
from tests.testbed import sabotage
from tests.testbed.scenes import figures, line_of_four, virtual_link

pytestmark = pytest.mark.testbed

WORKLOAD = line_of_four()


@pytest.fixture(scope="module")
def emulator():
    faults = Calibration(link_capacity={"c,d": 0.5})
    with Emulator(Settings.of(WORKLOAD, faults=faults, packets_per_unit=3.0)) as running:
        yield running


def run(emulator, *slices, **traffic):
    recording = emulator.run(slices, Traffic(**traffic)).recording
    arrived = np.sort(np.concatenate([trace.received for trace in recording.traces]))
    arrived = arrived[~np.isnan(arrived)][20:]
    return figures(recording, WORKLOAD.substrate), (len(arrived) - 1) / np.ptp(arrived)


def test_traffic_follows_bandwidth_and_a_full_link_loses_none(emulator):
    demands = {"wide": 80, "narrow": 20, "none": 0}
    slices = [virtual_link(key, (0, 1, 2), bw) for key, bw in demands.items()]
    flows, _ = run(emulator, *slices, seconds=1.5)
    assert [flow.verdict for flow in flows.values()] == ["met", "met", "idle"]
    for key, flow in flows.items():
        assert flow.delivered == flow.sent == pytest.approx(0.9 * 3 * demands[key] * 1.5, rel=0.3)


def test_a_slice_that_sends_too_much_hurts_only_itself(emulator):
    slices = virtual_link("greedy", (0, 1, 2), 50), virtual_link("modest", (2, 1, 0), 50)
    flows, carried = run(emulator, *slices, seconds=1.5, overdrive={"greedy": 4})
    assert flows["greedy"].lost > 0.4 * flows["greedy"].sent
    assert (flows["greedy"].verdict, flows["modest"].verdict) == ("lossy", "met")
    assert flows["modest"].measured_mean < flows["greedy"].measured_mean / 3
    assert carried == pytest.approx(300, rel=0.1)  # Both directions share it.


def test_a_slow_link_carries_its_share_and_drops_the_rest(emulator):
    flows, carried = run(emulator, virtual_link(0, (1, 2, 3), 125), seconds=1.5)
    assert carried == pytest.approx(150, rel=0.1)
    assert flows[0].verdict == "lossy"


def test_packets_that_reach_another_slices_host_are_caught(emulator):
    slices = [virtual_link("leaky", (0, 1, 2), 30), virtual_link("sound", (0, 1), 30)]
    recording = emulator.call(sabotage.run_with, slices, sabotage.copy_to_a_neighbour)
    flows = figures(recording, WORKLOAD.substrate)
    assert flows["leaky"].misrouted == flows["leaky"].sent > 0
    assert (flows["leaky"].verdict, flows["sound"].verdict) == ("broken", "met")


def test_a_deleted_rule_does_not_pass_for_a_full_queue(emulator):
    slices = [virtual_link("spoilt", (0, 1, 2), 30), virtual_link("sound", (0, 1, 2), 30)]
    recording = emulator.call(sabotage.run_with, slices, sabotage.delete_a_rule)
    flows = figures(recording, WORKLOAD.substrate)
    assert (flows["spoilt"].verdict, flows["sound"].verdict) == ("broken", "met")


def test_removed_slices_leave_no_queue_or_filter(emulator):
    before = emulator.call(sabotage.leftovers)
    emulator.measure([virtual_link(n, (0, 1, 2), 2) for n in range(30)], seconds=0.1, seed=0)
    assert emulator.call(sabotage.leftovers) == before
