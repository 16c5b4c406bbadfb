"""Verdicts and the evidence of overload, on made-up recordings."""

from dataclasses import replace

import numpy as np
import pytest

from slicebed.emulation.dilation import dilation_for_load, higher_dilation
from slicebed.emulation.fidelity import Strain, strain_of
from slicebed.emulation.outcomes import check_unbroken
from slicebed.emulation.recording import FlowRecord, Recording
from slicebed.emulation.settings import Settings
from slicebed.emulation.vnf import Counters
from slicebed.model.calibration import Calibration
from slicebed.model.delay import exact_delay, percentile_delay
from slicebed.model.errors import SlicebedError
from slicebed.model.twin import ideal_delays
from slicebed.traffic.packets import Packets
from tests.testbed.scenes import GW, H1, S1, chain, chains, figures, virtual_link

MEAN = exact_delay(100, [200], [4])


def recording(deadline=1.05 * MEAN, lag=0.0, speed=1.0, lost=0, overflowed=0, tick=0.0, **fields):
    """One chain on a machine that adds `lag`, and whose source wakes only every `tick`."""
    due = np.random.default_rng(0).exponential(0.01, 3000).cumsum()
    sent = np.ceil(due / tick) * tick if tick else due
    ideal = sent + ideal_delays(sent, [200 * speed], [4])
    received = ideal + lag
    received[len(sent) - lost :] = np.nan
    seen_at = np.full(len(sent) - lost, GW)
    flow = FlowRecord(
        history=((0.0, chain(7, [H1], deadline=deadline, **fields)),),
        link=None,
        rate=100,
        legs=2,
        requested=3000,
        packets=Packets(due, sent, received, ideal, received * 0, seen_at),
        proof=0,
        receivers=frozenset([GW]),
        counters=(Counters(3000, overflowed),),
        shaped=0,
    )
    return Recording((flow,), 1.0, Packets.none(), 0, (0.0, 0.0), 1.0, False, "userspace", 0)


def with_flow(whole, **fields):
    return replace(whole, flows=(replace(whole.flows[0], **fields),))


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        ({"lag": 0.01 * MEAN}, "met"),
        ({"lag": 0.01 * MEAN, "deadline": MEAN}, "borderline"),
        ({"speed": 0.9}, "missed"),
        ({"lost": 30, "overflowed": 30}, "lossy"),
        ({"lost": 30}, "broken"),
        ({"lost": 3000}, "broken"),
    ],
)
def test_verdicts(given, verdict):
    assert figures(recording(**given))[7].verdict == verdict


def test_the_estimate_is_free_of_the_samples_luck():
    flow = figures(recording(lag=0.0002))[7]
    assert flow.chain.estimated_mean == pytest.approx(MEAN + 0.0002)
    assert flow.measured_mean != pytest.approx(MEAN + 0.0002)


def test_a_percentile_is_judged_as_one():
    flow = figures(recording(lag=0.0002, percentile=99))[7]
    assert flow.chain.estimated == pytest.approx(percentile_delay(100, [200], [4], 99) + 0.0002)
    assert flow.verdict == "missed"


def test_a_known_slow_server_is_in_the_model_and_the_twin():
    known = Calibration(server_speed={"h1": 0.8})
    delays = figures(recording(speed=0.8), known=known)[7].chain
    assert delays.excess == pytest.approx(0, abs=1e-9)
    assert delays.model_mean == pytest.approx(exact_delay(100, [160], [4]))


def test_a_reroute_of_equal_length_keeps_the_twins_queue():
    whole = recording()
    history = tuple((float(second), whole.flows[0].slice) for second in range(30))
    assert figures(with_flow(whole, history=history))[7].chain.excess == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("lag", [0.0, 0.002])
def test_a_reroute_that_raises_the_rates_keeps_the_twins_queue(lag):
    whole, forms = recording(), [chain(7, [H1], service=rate) for rate in (101, 102)]
    packets, free_at, received = whole.flows[0].packets, 0.0, []
    for sent in packets.sent:
        service = 1 / (101 if sent < 15 else 102)
        free_at = max(free_at, sent) + service
        received.append(free_at + 3 * service + lag)
    packets = replace(packets, received=np.array(received))
    rerouted = with_flow(whole, packets=packets, history=((0.0, forms[0]), (15.0, forms[1])))
    assert figures(rerouted)[7].chain.excess == pytest.approx(lag, abs=1e-9)


@pytest.mark.parametrize(("cut", "verdict"), [(True, "lossy"), (False, "broken")])
def test_a_failed_link_explains_the_losses_only_of_flows_that_crossed_it(cut, verdict):
    whole = replace(recording(lost=30), links_failed=True)
    assert figures(with_flow(whole, cut=cut))[7].verdict == verdict


@pytest.mark.parametrize(("wait", "verdict"), [(0.5, "lossy"), (0.01, "broken")])
def test_a_virtual_link_can_lose_packets_only_behind_a_queue_of_its_own(wait, verdict):
    whole = recording(lost=10)
    packets = whole.flows[0].packets
    packets = replace(packets, received=packets.sent + wait + 0 * packets.received)
    history = ((0.0, virtual_link(7, (H1, S1, GW), 1)),)
    network = with_flow(whole, packets=packets, history=history, link=0, shaped=2, own_queue=32)
    assert figures(network)[7].verdict == verdict


def test_a_broken_flow_is_an_error():
    check_unbroken(list(figures(recording(speed=0.6)).values()))
    with pytest.raises(SlicebedError, match=r"request 7 as decided: .* 30 vanished"):
        check_unbroken(list(figures(recording(lost=30)).values()))


def test_a_slow_server_is_no_overload():
    assert strain_of(recording(speed=0.55)).severity < 0.01


@pytest.mark.parametrize(
    ("strained", "cause"),
    [
        (recording(lag=0.03 * MEAN), "of the deadline"),
        (recording(tick=0.002), "not Poisson"),
        (replace(recording(), socket_drops=1), "nothing read them in time"),
    ],
)
def test_a_slow_machine_is(strained, cause):
    strain = strain_of(strained)
    assert strain.severity > 1
    assert cause in strain.cause


def test_the_first_guess_grows_with_load_and_with_haste():
    settings = Settings.of(chains(chain(0, [H1]))[0])
    assert dilation_for_load([], settings) == dilation_for_load([chain(0, [H1])], settings) == 1
    assert dilation_for_load([chain(0, [H1])] * 1000, settings) > 5
    assert dilation_for_load([chain(0, [H1], deadline=0.0005)], settings) > 5


@pytest.mark.parametrize("severity", [0.71, 1.0, 50.0])
def test_each_retry_is_slower_but_at_most_twice(severity):
    assert 4 < higher_dilation(4, Strain(severity, "")) <= 8
