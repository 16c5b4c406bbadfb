"""Matching what the source sent with what the sink received."""

from dataclasses import dataclass

import numpy as np

from slicebed.model.schema import Floats, Ints
from slicebed.traffic import sink, source


@dataclass(frozen=True, eq=False)
class Packets:
    """One flow's packets, in the order sent. A lost one has NaN from `received` on."""

    due: Floats  # When the Poisson process asked for it.
    sent: Floats
    received: Floats
    ideal: Floats  # When an infinitely fast machine would have delivered it.
    proofs: Floats
    seen_at: Ints  # The node of every copy that arrived anywhere, in no order.

    @classmethod
    def none(cls) -> Packets:
        empty = np.empty(0)
        return cls(empty, empty, empty, empty, empty, np.empty(0, dtype=np.int64))


def match_logs(sent: bytes, received: bytes, origin: float, dilation: float) -> dict[int, Packets]:
    """Return each flow's packets, with times in seconds of model time since `origin`."""
    arrivals = _by_flow(received, sink.LOG_COLUMNS)
    packets = {}
    for flow, rows in _by_flow(sent, source.LOG_COLUMNS).items():
        _, seq, due, left = rows.T
        copies = arrivals.get(flow, np.empty((0, sink.LOG_COLUMNS)))
        copies = copies[(copies[:, 1] >= seq[0]) & (copies[:, 1] <= seq[-1])]
        numbers, first = np.unique(copies[:, 1], return_index=True)
        answers = np.full((len(rows), 3), np.nan)
        answers[(numbers - seq[0]).astype(np.int64)] = copies[first, 2:5]
        proofs, ideal, arrived = answers.T
        due, left, arrived, ideal = (np.array([due, left, arrived, ideal]) - origin) / dilation
        packets[flow] = Packets(due, left, arrived, ideal, proofs, copies[:, 5].astype(np.int64))
    return packets


def _by_flow(log: bytes, columns: int) -> dict[int, Floats]:
    rows = np.frombuffer(log, dtype=np.float64).reshape(-1, columns)
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    flows, starts = np.unique(rows[:, 0], return_index=True)
    return dict(zip(map(int, flows), np.split(rows, starts)[1:], strict=True))
