"""Shadow prices: the prices of scarce rows at which just enough requests drop out."""

import math

import numpy as np

from slicebed.model.jit import inner
from slicebed.model.schema import Floats

_TOLERANCE = 0.004  # of a row's room


@inner
def _admitted(charge: float) -> float:
    """The share of a request that is admitted at `charge` times its worth: a smoothed step."""
    square = charge * charge
    eighth = (square * square) * (square * square)
    return 1.0 / (1.0 + eighth * eighth)


@inner
def _clearing_price(
    demand: Floats, counts: Floats, per_worth: Floats, charges: Floats, room: float
) -> float:
    """The price at which one row's `demand` fits `room`, on top of the other rows' `charges`."""
    load, least, most = 0.0, math.inf, 0.0
    for i in range(len(counts)):
        load += counts[i] * demand[i] * _admitted(charges[i])
        if demand[i] > 0.0:
            least, most = min(least, demand[i] * per_worth[i]), max(most, demand[i] * per_worth[i])
    if load <= room:
        return 0.0
    low, high = 0.002 / most, 1.5 / least
    while high > 1.003 * low:
        price, load = math.sqrt(low * high), 0.0
        for i in range(len(counts)):
            load += counts[i] * demand[i] * _admitted(charges[i] + price * demand[i] * per_worth[i])
        if load > room:
            low = price
        else:
            high = price
    return math.sqrt(low * high)


@inner
def _worst_row(
    demand: Floats, counts: Floats, charges: Floats, room: Floats, prices: Floats, last: int
) -> int:
    """The row besides `last` that is most overfull, or is priced though it has room; or -1."""
    admitted = np.empty(len(counts))
    for i in range(len(counts)):
        admitted[i] = counts[i] * _admitted(charges[i])
    worst, gap = -1, _TOLERANCE
    for row in range(len(room)):
        load = 0.0
        for i in range(len(counts)):
            load += admitted[i] * demand[row, i]
        over = (load - room[row]) / max(load, room[row], 1e-300)
        if row != last and (over > gap or (-over > gap and prices[row] > 0.0)):
            worst, gap = row, abs(over)
    return worst


@inner
def shadow_prices(
    demand: Floats, counts: Floats, worth: Floats, room: Floats, rounds: int
) -> Floats:
    """Solve the dual of admitting the most worth within `room` (rows,), by coordinate descent.

    Request i stands for `counts[i]` like it, each of `worth[i]` and taking `demand[:, i]`. Each of
    at most `rounds` rounds prices the row that is furthest off.
    """
    prices, charges, per_worth = np.zeros(len(room)), np.zeros(len(worth)), np.empty(len(worth))
    for i in range(len(worth)):
        per_worth[i] = 1.0 / worth[i]
    row = len(room)
    for _ in range(rounds):
        row = _worst_row(demand, counts, charges, room, prices, row)
        if row < 0:
            break
        for i in range(len(worth)):
            charges[i] -= prices[row] * demand[row, i] * per_worth[i]
        prices[row] = _clearing_price(demand[row], counts, per_worth, charges, max(room[row], 0.0))
        for i in range(len(worth)):
            charges[i] += prices[row] * demand[row, i] * per_worth[i]
    return prices
