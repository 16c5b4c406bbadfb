"""Chains through real switches, on one testbed in which h3 and the link to h2 are slow."""

import numpy as np
import pytest

from slicebed.emulation.emulator import Emulator
from slicebed.emulation.measurement import Traffic
from slicebed.emulation.settings import Settings
from slicebed.model.calibration import Calibration
from slicebed.model.delay import percentile_delay
from slicebed.model.errors import Overloaded
from tests.testbed import sabotage
from tests.testbed.scenes import H1, H2, H3, chain, chains, figures

pytestmark = pytest.mark.testbed

FAULTS = Calibration(server_speed={"h3": 0.5}, link_capacity={"s2,h2": 0.5})


@pytest.fixture(scope="module")
def emulator():
    workload, _ = chains(chain(0, [H1], packet_bits=72_000))
    with Emulator(Settings.of(workload, faults=FAULTS)) as running:
        yield running


def test_packets_pass_their_vnfs_in_order_at_the_twins_times(emulator):
    slices = [
        chain("one", [H1], packet_bits=72_000, rate=20),
        chain("within a server", [H1, H1, H1]),
        chain("there and back", [H1, H2, H1, H2, H1]),
    ]
    recording = emulator.run(slices, Traffic(seconds=1)).recording
    for flow in figures(recording).values():
        assert (flow.verdict, flow.misrouted) == ("met", 0)
        assert [vnf.arrived for vnf in flow.vnfs] == [flow.sent] * len(flow.hosts)
        assert flow.delivered == flow.sent == pytest.approx(flow.requested, rel=0.5)
        assert 0 < flow.chain.excess < 0.05 * flow.chain.deadline


@pytest.mark.parametrize(
    ("fault", "count"),
    [(sabotage.delete_a_rule, "lost"), (sabotage.skip_the_second_vnf, "misrouted")],
)
def test_a_spoilt_chain_is_caught(emulator, fault, count):
    slices = [chain("spoilt", [H1, H1, H1]), chain("sound", [H1, H1, H1])]
    flows = figures(emulator.call(sabotage.run_with, slices, fault))
    assert (flows["spoilt"].verdict, flows["sound"].verdict) == ("broken", "met")
    assert getattr(flows["spoilt"], count) == flows["spoilt"].sent > 0


def test_a_vnf_at_half_its_rate_is_caught_and_is_no_overload(emulator):
    slices = [chain(host, [host], rate=30, service=100, deadline=0.08) for host in (H1, H3)]
    recording = emulator.run(slices, Traffic(seconds=1)).recording
    assert [flow.verdict for flow in figures(recording).values()] == ["met", "missed"]
    assert 0 < figures(recording, known=FAULTS)[H3].chain.excess < 0.05 * 0.08


def test_a_chain_sized_to_its_99th_percentile_has_that_share_on_time(emulator):
    deadline = percentile_delay(200, [400] * 20, [2] * 19 + [4], 99)
    slices = [chain(n, [H1] * 20, 200, 400, deadline, percentile=99) for n in range(8)]
    flows = figures(emulator.run(slices, Traffic(seconds=3)).recording).values()
    assert 0.003 < sum(f.chain.late for f in flows) / sum(f.sent for f in flows) < 0.06
    for flow in flows:
        assert deadline < flow.chain.estimated < 1.05 * deadline


def test_an_overfilled_vnf_serves_its_rate_and_drops_the_rest(emulator):
    held = chain(0, [H1], rate=400, service=200, deadline=0.02)
    recording = emulator.run([held], Traffic(seconds=0.6)).recording
    flow, received = figures(recording)[0], recording.traces[0].received
    assert flow.lost == flow.vnfs[0].overflowed > 0
    assert flow.delivered / (np.nanmax(received) - np.nanmin(received)) == pytest.approx(200, 0.05)


def test_an_overfilled_slow_link_carries_its_real_capacity_and_holds_up_no_other(emulator):
    held = chain(0, [H2], rate=500, service=50_000, deadline=1, packet_bits=20_000)
    trace, beside = emulator.measure([held, chain("beside", [H1])], seconds=1.5, seed=0)
    arrived = trace.received[~np.isnan(trace.received)][20:]
    assert (len(arrived) - 1) / np.ptp(arrived) == pytest.approx(5e6 / 20_000, rel=0.1)
    assert trace.lost > beside.lost == 0


def test_overload_is_an_error_and_leaves_the_testbed_fit(emulator):
    flood = [chain(n, [H1], rate=20_000, service=40_000, deadline=0.001) for n in range(10)]
    with pytest.raises(Overloaded, match=r"overloaded at dilation 1: .*\. Try --dilation \d+"):
        emulator.run(flood, Traffic(seconds=1, dilation=1))
    flow = figures(emulator.run([chain(0, [H1])], Traffic(seconds=0.3)).recording)[0]
    assert (flow.verdict, flow.vnfs[0].arrived) == ("met", flow.sent)


def test_an_attempt_that_the_machine_held_up_is_repeated(emulator):
    if emulator.call(sabotage.datapath) == "kernel":
        pytest.skip("the kernel forwards without the daemon")
    arguments = [chain(0, [H1])], Traffic(seconds=1), "ovs-vswitchd", sabotage.pause
    done = emulator.call(sabotage.measure_and_signal, *arguments)
    assert done.given_up
    assert figures(done.recording)[0].chain.excess < 0.02 * 0.25


def test_packets_held_up_at_the_end_do_not_pass_for_lost(emulator):
    recording = emulator.call(sabotage.run_with, [chain(0, [H1])], sabotage.pause_at_the_end)
    flow = figures(recording)[0]
    assert flow.delivered == flow.sent > 0


def test_a_killed_controller_is_replaced_and_no_packet_is_lost(emulator):
    arguments = [chain(0, [H1])], Traffic(seconds=1), "controller"
    assert figures(emulator.call(sabotage.measure_and_signal, *arguments).recording)[0].lost == 0
    after = emulator.run([chain(1, [H1, H2])], Traffic(seconds=0.3)).recording
    assert (after.controller_restarts, figures(after)[1].verdict) == (1, "met")
