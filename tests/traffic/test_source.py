"""The source's schedule, on a clock and a socket that are stand-ins."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from slicebed.traffic import source
from slicebed.traffic.wire import Interface


@pytest.fixture
def play(monkeypatch):
    """Send flows of the given rates from a process that always wakes `late`; return its log."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(source, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(source, "open_sender", lambda _: SimpleNamespace(send=len))
    sender = source.Source()

    def run(rates, seconds, late=0.0):
        emissions = [
            source.Emission(flow, Interface(1, "eth0"), bytes(64), rate, seed=flow)
            for flow, rate in enumerate(rates)
        ]
        begin = sender.start(emissions, seconds)
        while (wake_at := sender.work()[0]) < math.inf:
            clock.now = max(clock.now, wake_at + late)
        flow, seq, due, sent = np.frombuffer(sender.take_log()).reshape(-1, source.LOG_COLUMNS).T
        return SimpleNamespace(flow=flow, seq=seq, due=due - begin, sent=sent - begin)

    return run


def test_each_flow_is_a_poisson_process_at_its_rate(play):
    log = play([200, 1000], seconds=10)
    for flow, rate in enumerate([200, 1000]):
        sent = log.sent[log.flow == flow]
        assert len(sent) == pytest.approx(10 * rate, rel=0.06)
        assert stats.kstest(np.diff(sent) * rate, "expon").pvalue > 0.01
        np.testing.assert_array_equal(log.seq[log.flow == flow], np.arange(len(sent)))


def test_late_wake_ups_do_not_add_up_and_are_logged_as_they_were(play):
    punctual, late = play([1000], seconds=2), play([1000], seconds=2, late=0.003)
    np.testing.assert_allclose(late.due, punctual.due, atol=1e-9)
    assert (late.sent - late.due).max() == pytest.approx(0.003)


def test_the_thinnest_flow_still_tries_its_path(play):
    log = play([1e-4], seconds=1)
    assert len(log.sent) == 1
    assert 0 <= log.sent[0] < 1
