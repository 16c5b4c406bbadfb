"""One VNF's queue, without a network."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slicebed.emulation.plan import stages_of
from slicebed.emulation.vnf import Vnf
from slicebed.model.delay import stage_slots
from slicebed.model.placement import Placement, Slice
from slicebed.model.twin import ideal_delays
from slicebed.traffic.frames import probe_frame
from slicebed.traffic.probe_format import PAYLOAD, PAYLOAD_OFFSET, proof_of
from tests.testbed.scenes import H1, H2, H3, chain

TAGS = [bytes([6, 0, 0, 0, 0, leg]) for leg in range(6)]


def vnfs_of(held, dilation=1.0, function=None):
    return [Vnf(stage, function) for _, stage in stages_of(held, 0, TAGS, [1.0] * 6, dilation)]


def probe(sent):
    frame = bytearray(probe_frame(TAGS[0], "10.0.0.1", "10.0.0.1", 64))
    PAYLOAD.pack_into(frame, PAYLOAD_OFFSET, 0, 0, 0, sent)
    return frame


@given(
    st.lists(
        st.tuples(st.sampled_from([H1, H2, H3]), st.integers(50, 900)), min_size=1, max_size=5
    ),
    st.lists(st.floats(0, 0.02), min_size=1, max_size=40),
    st.floats(1, 20),
    st.floats(0, 0.01),
)
def test_vnfs_in_a_row_are_the_twin_plus_the_machines_lag(stops, gaps, dilation, lag):
    hosts, rates = zip(*stops, strict=True)
    held = chain(0, hosts)
    held = Slice(held.request, Placement(hosts, held.placement.paths, rates))
    vnfs, sent = vnfs_of(held, dilation), np.cumsum(gaps)
    twin = sent + ideal_delays(sent, rates, stage_slots(held.placement))
    for start, expected in zip(sent * dilation, twin * dilation, strict=True):
        frame, now = probe(start), start + lag
        for vnf in vnfs:
            now = vnf.take(frame, now)
        _, _, proof, ideal = PAYLOAD.unpack_from(frame, PAYLOAD_OFFSET)
        assert (ideal, now) == pytest.approx((expected, expected + lag))
        assert proof == proof_of(vnf.stage.stamp for vnf in vnfs)
        assert frame[:6] == TAGS[len(vnfs)]


def test_a_full_queue_drops_and_counts():
    (vnf,) = vnfs_of(chain(0, [H1], service=128, deadline=0.001))
    taken = [vnf.take(probe(0.0), 0.0) for _ in range(100)]
    assert taken.count(None) == vnf.counters.overflowed == 100 - 1 - vnf.stage.queue_limit
    assert vnf.counters.arrived == 100
    assert vnf.take(probe(1.0), 1.0)


def test_a_function_may_drop_or_change_a_frame():
    (vnf,) = vnfs_of(chain(0, [H1]), function=lambda f: f + b"!" if len(f) == 64 else None)
    frame = probe(0.0)
    assert vnf.take(frame, 0.0)
    assert frame.endswith(b"!")
    assert vnf.take(frame, 0.0) is None
    assert vnf.counters.filtered == 1


@pytest.mark.parametrize(
    ("function", "said"),
    [(lambda f: 1 / 0, "raised"), (sys.exit, "raised SystemExit"), (len, "must return")],
)
def test_a_faulty_function_is_named(function, said):
    (vnf,) = vnfs_of(chain(0, [H1]), function=function)
    with pytest.raises(RuntimeError, match=f"the function of f0 {said}"):
        vnf.take(probe(0.0), 0.0)
