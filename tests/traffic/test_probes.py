"""Probe frames, their proofs, and the matching of sent with received."""

from array import array
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether

from slicebed.traffic.frames import probe_frame
from slicebed.traffic.packets import match_logs
from slicebed.traffic.probe_format import extend_proof, frame_bytes, is_probe, proof_of

TAG = bytes.fromhex("060000000007")


@pytest.mark.parametrize(("bits", "length"), [(1, 64), (4_000, 500), (4_001, 501), (20_000, 2500)])
def test_a_frame_is_udp_of_the_requested_size(bits, length):
    frame = probe_frame(TAG, "10.0.0.1", "10.0.0.2", frame_bytes(bits))
    parsed = Ether(frame)
    assert len(frame) == length
    assert (parsed.dst, parsed[IP].dst) == ("06:00:00:00:00:07", "10.0.0.2")
    assert parsed[UDP].len == length - 34
    assert is_probe(frame)


def test_other_frames_are_no_probes():
    assert not is_probe(bytes(Ether(src="02:00:00:00:00:01", dst=TAG.hex(":")) / bytes(100)))
    assert not is_probe(probe_frame(TAG, "10.0.0.1", "10.0.0.2", 64)[:50])


@given(st.lists(st.integers(0, 4), max_size=7))
def test_only_the_right_vnfs_in_the_right_order_give_the_proof(passed):
    stamps = [f"3:{position}:VNF;".encode() for position in range(5)]
    carried = reduce(extend_proof, (stamps[position] for position in passed), 0)
    assert (carried == proof_of(stamps)) == (passed == [0, 1, 2, 3, 4])
    assert reduce(extend_proof, stamps, 0) == proof_of(stamps)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 29)), max_size=60))
def test_arrivals_are_matched_whatever_is_lost_repeated_or_left_from_earlier(arrivals):
    numbers = range(10, 30)
    sent = array("d", [x for seq in numbers for flow in (0, 1) for x in (flow, seq, seq, seq)])
    received = array("d", [x for flow, seq in arrivals for x in (flow, seq, 9, seq, seq + 1, 5)])
    for flow, packets in match_logs(sent.tobytes(), received.tobytes(), 10.0, 2.0).items():
        expected = [(seq - 9) / 2 if (flow, seq) in arrivals else np.nan for seq in numbers]
        np.testing.assert_array_equal(packets.received, expected)
        np.testing.assert_array_equal(packets.sent, np.arange(20) / 2)
        assert len(packets.seen_at) == sum(f == flow and seq >= 10 for f, seq in arrivals)
