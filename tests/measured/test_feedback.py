"""Calibration and verdicts, on simulated packets whose faults are known."""

import pytest

from slicebed.agent.measured.feedback import GIVE_UP, MeasuredFeedback
from slicebed.api.place import place
from slicebed.model.calibration import Calibration
from slicebed.model.errors import Overloaded
from slicebed.model.generate import preset
from slicebed.model.replay import still_present
from slicebed.model.simulation import AnalyticProbe

CHAINS = preset("saddqn").draw(2)
NETWORKS = preset("virne-geant").on("waxman:40:61").with_requests(count=60).draw(2)
SLOW = Calibration(server_speed={"h2": 0.8, "h5": 0.7}, hop_overhead=5e-6)


def running(workload):
    placer = "bestfit" if workload.kind == "chains" else "beam"
    return still_present(workload, place(workload, placer))


def feedback_on(workload, faults, **options):
    probe = AnalyticProbe(workload.substrate, faults)
    return MeasuredFeedback(probe, workload, Calibration(), **options)


def test_packets_alone_reveal_slow_servers_and_the_overhead():
    feedback, slices = feedback_on(CHAINS, SLOW), running(CHAINS)
    verdicts = feedback.judge(slices)
    feedback.judge(slices)
    found = feedback.calibration
    for name, speed in found.server_speed.items():
        true = SLOW.server_speed.get(name, 1)
        assert 0.995 * true <= speed <= true
    assert found.hop_overhead == pytest.approx(SLOW.hop_overhead, rel=0.3)
    assert feedback.errors[-1].error < feedback.errors[0].error / 20

    slow = {CHAINS.substrate.by_name[name] for name in SLOW.server_speed}
    judged = [(s, verdict) for s, verdict in zip(slices, verdicts, strict=True) if verdict]
    assert {verdict.met for _, verdict in judged} == {True, False}
    for held, verdict in judged:
        assert verdict.met == slow.isdisjoint(held.placement.hosts)


@pytest.mark.parametrize("workload", [CHAINS, NETWORKS], ids=["chains", "networks"])
def test_with_no_fault_nothing_is_given_up(workload):
    feedback = feedback_on(workload, Calibration())
    assert all(verdict.met for verdict in feedback.judge(running(workload)) if verdict)
    found = feedback.calibration
    assert {*found.server_speed.values(), *found.link_capacity.values()} == {1.0}


@pytest.mark.parametrize("workload", [CHAINS, NETWORKS], ids=["chains", "networks"])
def test_each_slow_link_is_found_and_no_other(workload):
    names = [workload.substrate.link_name(link) for link in (3, 17)]
    faults = Calibration(link_capacity=dict(zip(names, (0.5, 0.25), strict=True)))
    feedback = feedback_on(workload, faults)
    feedback.judge(running(workload))
    slow = {name: share for name, share in feedback.calibration.link_capacity.items() if share < 1}
    assert slow == pytest.approx(faults.link_capacity, rel=0.03)


def test_a_percentile_deadline_is_judged_as_one():
    """Sized for their 99th percentile, these chains have a mean well within the deadline."""
    workload = preset("saddqn-p99").with_requests(count=12).draw(1)
    a_little_slow = Calibration(server_speed={f"h{n}": 0.97 for n in range(1, 9)})
    slices = running(workload)
    for faults, met in ((Calibration(), True), (a_little_slow, False)):
        assert {verdict.met for verdict in feedback_on(workload, faults).judge(slices)} == {met}


def test_a_repaired_server_gets_its_speed_back():
    feedback = MeasuredFeedback(AnalyticProbe(CHAINS.substrate), CHAINS, SLOW)
    feedback.judge(running(CHAINS))
    assert set(feedback.calibration.server_speed.values()) == {1.0}


def test_teaching_alone_gives_verdicts_and_no_calibration():
    feedback = feedback_on(CHAINS, SLOW, alone=True)
    assert not all(verdict.met for verdict in feedback.judge(running(CHAINS)) if verdict)
    assert feedback.calibration == Calibration()
    assert feedback.due()


class Flaky:
    """A probe that is overloaded except at every so many calls."""

    packets_per_unit = 1.0

    def __init__(self, every):
        self.every, self.calls = every, 0

    def measure(self, slices, seconds, seed):
        self.calls += 1
        if self.calls % self.every:
            raise Overloaded("senders woke late")
        return AnalyticProbe(CHAINS.substrate, SLOW).measure(slices, seconds, seed)


def test_an_overloaded_measurement_is_retried_and_never_learned_from():
    feedback = MeasuredFeedback(probe := Flaky(2), CHAINS, Calibration())
    feedback.judge(running(CHAINS))
    assert feedback.dropped == probe.calls // 2
    assert feedback.calibration.server_speed["h2"] == pytest.approx(0.8, rel=0.005)


def test_a_testbed_that_stays_overloaded_ends_the_training():
    feedback = MeasuredFeedback(Flaky(GIVE_UP + 1), CHAINS, Calibration())
    with pytest.raises(Overloaded, match="in a row failed: senders woke late"):
        feedback.judge(running(CHAINS))
    assert not feedback.errors
