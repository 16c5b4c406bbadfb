"""The network's inputs: features of the state, and terms for each candidate.

Every input is a ratio, so that one set of weights serves any size of substrate and any units of
time, money and priority.
"""

import math

import numpy as np
from numpy.typing import NDArray

from slicebed.agent.chains.forecast import OUTLOOKS, Outlook, Past, forecast
from slicebed.agent.chains.pools import CPU, NIC, ROWS
from slicebed.model.jit import inner, kernel, subroutine
from slicebed.model.schema import Floats

MOST_CANDIDATES = 4
FEATURES = 2 * len(OUTLOOKS) + 17
EXPECTED, HEAVY = OUTLOOKS.index((1.0, 1.0)), OUTLOOKS.index((1.6, 1.0))
STRAIN, RESOURCE_COST, POWER_COST = range(len(OUTLOOKS), len(OUTLOOKS) + 3)
TERMS = POWER_COST + 1
"""A candidate's terms: its charge under each outlook, then the three named above.

Those three count only what exceeds the least of any candidate, so that a request is never turned
away unless some outlook expects a shortage.
"""
OBSERVATION = FEATURES + 1 + MOST_CANDIDATES * TERMS
"""The features, the priority, and each candidate's terms; the first stands in for missing ones."""

SERVER_WORTH = 0.325
"""The cost of a full server, in mean priorities. At the paper's prices it makes η₂ = 0.001."""

_MOST_CHARGE = 5.0  # times the priority
_EVIDENCE = 6  # requests; a forecast from fewer turns few away


@inner
def _log(ratio: float) -> float:
    """A logarithm, cut to the range that training covers and scaled to about ±1."""
    return math.log(min(max(ratio, 1e-3), 1e3)) / 3


@inner
def _pressure(outlook: Outlook, total: Floats, row: int) -> float:
    """The demand expected on a row, as a multiple of its room."""
    return float(outlook.load[row] / max(outlook.room[row], 1e-3 * total[row] + 1e-12))


@subroutine
def _scarcity(outlook: Outlook, total: Floats, prices: Floats) -> float:
    """Fill in the rows' relative `prices`, about 1 for a server; return the highest pressure.

    A row under pressure has a price before it binds, so that searches steer clear of it in time.
    """
    highest = priced = looming = 1e-12
    for row in range(len(total)):
        highest = max(highest, _pressure(outlook, total, row))
    for row in range(len(total)):
        prices[row] = outlook.prices[EXPECTED, row] + 0.2 * outlook.prices[HEAVY, row]
        priced += prices[row] * total[row]
        looming += (_pressure(outlook, total, row) / highest) ** 4
    for row in range(len(total)):
        early = (_pressure(outlook, total, row) / highest) ** 4 / (looming * (total[row] + 1e-9))
        prices[row] = total[CPU] * (prices[row] / priced + 0.2 * early)
    return highest


@inner
def _terms(outlook: Outlook, awake: Floats, uses: Floats, bills: Floats, terms: Floats) -> None:
    """Fill in `terms` (candidates, TERMS), in mean priorities."""
    count, priority = len(uses), outlook.priority / outlook.mean_priority
    per_price = outlook.stay / outlook.mean_stay / outlook.mean_priority
    per_server = SERVER_WORTH * min(1.0, 2 * priority)
    # Waking a server costs nothing in the end if the expected demand will need another anyway.
    avoidable = outlook.load[CPU] <= awake[CPU] and outlook.load[NIC] <= awake[NIC]
    for term in range(TERMS):
        least = math.inf
        for c in range(count):
            terms[c, term] = 0.0 if term < STRAIN else bills[c, term - STRAIN]
            for row in range(uses.shape[1] if term < STRAIN else 0):
                terms[c, term] += uses[c, row] * outlook.prices[term, row] * per_price
            least = min(least, terms[c, term])
        for c in range(count):
            if term < STRAIN:
                value = terms[c, term] / max(least / (_MOST_CHARGE * priority), 1.0)
            elif term == STRAIN:
                value = (terms[c, term] - least) * priority / (least + 1e-300)
            else:
                value = (terms[c, term] - least) * per_server * (avoidable or term != POWER_COST)
            terms[c, term] = min(value, 2 * _MOST_CHARGE * priority)


@subroutine
def _describe(
    outlook: Outlook, capacity: Floats, uses: Floats, bills: Floats, blocked: float
) -> tuple[Floats, NDArray[np.float32]]:
    total, free, awake, use = capacity[0], capacity[1], capacity[2], uses[0]
    terms, seen = np.empty((len(uses), TERMS)), np.empty(OBSERVATION, np.float32)
    _terms(outlook, awake, uses, bills, terms)
    tightest, pressure, waking = 0, 0.0, 0.0
    for row in range(len(use)):
        if use[row] > 0.0:
            waking = max(waking, (outlook.load[row] + use[row]) / (awake[row] + 1e-9))
            if _pressure(outlook, total, row) > pressure:
                tightest, pressure = row, _pressure(outlook, total, row)
    priority, stay = outlook.priority / outlook.mean_priority, outlook.stay / outlook.mean_stay
    size, known = outlook.size / outlook.mean_size, outlook.remaining < math.inf
    for k in range(STRAIN):
        seen[k] = 2 * terms[0, k] / (terms[0, k] + priority) - 1
        seen[STRAIN + k] = _log(0.05 + terms[0, k] / (size * stay))
    others = (
        2 * _log(pressure),
        math.tanh(4 * (pressure - 1)),
        2 * free[tightest] / (total[tightest] + 1e-12) - 1,
        _log(10 * use[tightest] / (free[tightest] + 1e-12)),
        _log(50 * outlook.mean_size / total[CPU]),
        _log(waking),
        _log(min(outlook.seen, 256) / 30),
        2.0 * known - 1,
        _log((outlook.remaining + 1) / outlook.mean_stay) if known else 0.0,
        _log(min(outlook.mean_stay, 1000.0) / 50),
        _log(min(outlook.seen / outlook.mean_stay, 10.0)),
        2 * outlook.leaving - 1,
        _log(stay),
        _log(priority),
        _log(size),
        4 * blocked,
        1.0 * (len(use) > ROWS),
        priority,
    )
    for k in range(len(others)):
        seen[2 * STRAIN + k] = others[k]
    for c in range(MOST_CANDIDATES):
        for term in range(TERMS):
            seen[FEATURES + 1 + c * TERMS + term] = terms[c if c < len(terms) else 0, term]
    return terms, seen


@kernel
def appraise(
    past: Past,
    capacity: Floats,
    uses: Floats,
    bills: Floats,
    blocked: float,
    lenient: bool,
    scarcity: Floats,
) -> tuple[float, float, float, Floats, NDArray[np.float32]]:
    """Forecast the demand, fill in the rows' `scarcity`, and describe the latest request.

    `capacity` is that of `Pools`. Each candidate has its `uses` of their rows, and in `bills` its
    strain and its two costs, as shares of a full server's. `blocked` is the recent share of
    requests that found no room. If `lenient`, the first few requests are charged less.

    Returns the highest pressure on a row, the request's priority in mean priorities, its size, the
    candidates' terms, and the `OBSERVATION`.
    """
    outlook = forecast(past, capacity)
    pressure = _scarcity(outlook, capacity[0], scarcity)
    for k in range(len(OUTLOOKS) if lenient else 0):
        for row in range(len(scarcity)):
            outlook.prices[k, row] *= -math.expm1(-outlook.seen / _EVIDENCE)
    terms, seen = _describe(outlook, capacity, uses, bills, blocked)
    return pressure, outlook.priority / outlook.mean_priority, outlook.size, terms, seen
