import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slicebed.model.delay import exact_delay, paper_delay, stage_slots
from slicebed.model.placement import Placement
from slicebed.model.twin import excess_delays, ideal_delays


def simulate(sent, rates, slots):
    """Walk every packet through every queue, with no use of the tandem's closed form."""
    times = list(sent)
    for rate, count in zip(rates, slots, strict=True):
        free = -np.inf
        for index, time in enumerate(times):
            free = max(free, time) + 1 / rate
            times[index] = free + (count - 1) / rate
    return np.array(times) - sent


def poisson(rate, packets, seed=0):
    return np.random.default_rng(seed).exponential(1 / rate, packets).cumsum()


@pytest.mark.parametrize("rates", [(700, 700, 700), (1100, 900, 700), (700, 900, 1100), (720, 690)])
def test_exact_delay_matches_simulated_packets(rates):
    slots = [2, 4, 8][: len(rates)]
    simulated = simulate(poisson(500, 150_000), rates, slots).mean()
    assert exact_delay(500, rates, slots) == pytest.approx(simulated, rel=0.006)


def test_the_papers_delay_is_exact_for_rising_rates_and_too_high_for_falling_ones():
    slots = [2, 2, 2]
    assert paper_delay(500, [600, 700, 900], slots) == exact_delay(500, [600, 700, 900], slots)
    assert exact_delay(500, [600, 590, 580], slots) == pytest.approx(15.56e-3, abs=1e-5)
    assert paper_delay(500, [600, 590, 580], slots) == pytest.approx(24.43e-3, abs=1e-5)


def test_an_unstable_chain_has_no_finite_delay():
    assert exact_delay(500, [900, 500], [2, 2]) == np.inf


def test_switches_after_a_vnf_count_and_those_before_the_first_do_not():
    placement = Placement((4, 4), ((0, 1, 2, 3, 4), (4,), (4, 3, 2, 1, 0)), (600, 600))
    assert stage_slots(placement) == [2, 8]


@given(
    st.lists(st.tuples(st.integers(300, 2000), st.sampled_from([2, 4, 8])), min_size=1, max_size=6)
)
def test_the_twin_gives_each_packet_its_simulated_delay(stages):
    rates, slots = zip(*stages, strict=True)
    sent = poisson(500, 200)
    assert ideal_delays(sent, rates, slots) == pytest.approx(simulate(sent, rates, slots))


@pytest.mark.parametrize("lost_before_queueing", [True, False])
def test_loss_is_not_mistaken_for_excess(lost_before_queueing):
    sent, kept = poisson(500, 400), np.arange(400) % 5 > 0
    received = np.full(400, np.nan)
    if lost_before_queueing:
        received[kept] = sent[kept] + simulate(sent[kept], [520], [2])
    else:
        received[kept] = (sent + simulate(sent, [520], [2]))[kept]
    assert excess_delays(sent, received, [520], [2]) == pytest.approx(0, abs=1e-9)
    assert excess_delays(sent, received + 1, [520], [2]).min() > 0.9
