"""The sizing problem in arrays, and its optimum when rates need not be whole."""

import math
from typing import NamedTuple

import numpy as np

from slicebed.model.jit import inner, leaf
from slicebed.model.schema import Floats
from slicebed.model.tail import wait_quantile


class Problem(NamedTuple):
    """Find K rates of least `weights @ rates` that meet a deadline and `use @ rates <= room`."""

    arrival: float  # packets/s
    budget: float  # seconds left of the deadline for service and waiting
    share: float  # of the packets that must be on time; 0 bounds the mean instead
    stages: Floats  # (K,) service times that a packet spends at and after each VNF: 2 + 2 switches
    speeds: Floats  # (K,) the share of its booked rate at which each VNF really runs
    weights: Floats  # (K,) the cost of one packet/s, above 0
    use: Floats  # (limits, K) what one packet/s takes of each limited resource
    room: Floats  # (limits,)


@leaf
def wait(problem: Problem, slowest: float) -> float:
    """Seconds in the queue of the slowest stage: the mean, or the percentile that is bounded."""
    if slowest <= problem.arrival:
        return math.inf
    if problem.share > 0.0:
        return wait_quantile(problem.arrival, slowest, problem.share)
    return problem.arrival / (2.0 * slowest * (slowest - problem.arrival))


@leaf
def delay(problem: Problem, rates: Floats) -> float:
    """Seconds that count against the budget at these booked rates."""
    total, slowest = 0.0, math.inf
    for j in range(len(rates)):
        total += problem.stages[j] / (problem.speeds[j] * rates[j])
        slowest = min(slowest, problem.speeds[j] * rates[j])
    return total + wait(problem, slowest)


@leaf
def overdraft(problem: Problem, limit: int, rates: Floats) -> float:
    """How far the rates exceed one limit; negative within it."""
    total = -problem.room[limit]
    for j in range(len(rates)):
        total += problem.use[limit, j] * rates[j]
    return float(total)


@leaf
def within_limits(problem: Problem, rates: Floats) -> bool:
    """Whether the rates keep every limit."""
    for limit in range(len(problem.room)):  # noqa: SIM110 (numba has no generators)
        if overdraft(problem, limit, rates) > 0.0:
            return False
    return True


@leaf
def _rates_above(problem: Problem, weights: Floats, slowest: float, rates: Floats) -> float:
    """Fill in the rates of the optimum whose slowest stage runs at `slowest`.

    Returns the price of delay at which raising that floor neither gains nor loses.
    """
    spare = slowest - problem.arrival
    if problem.share > 0.0:
        step = 1e-3 * spare
        relief = (wait(problem, slowest - step) - wait(problem, slowest + step)) / (2.0 * step)
    else:
        relief = 0.5 / spare**2 - 0.5 / slowest**2
    price = 0.0
    for _ in range(len(rates) + 1):
        cost, gain = 0.0, relief
        for j in range(len(rates)):
            weight, saving = weights[j] / problem.speeds[j], problem.stages[j] / slowest**2
            if weight >= price * saving * (1.0 - 1e-12):
                cost += weight
                gain += saving
        if cost <= price * gain * (1.0 + 1e-12):
            break
        price = cost / gain
    for j in range(len(rates)):
        free = math.sqrt(price * problem.stages[j] * problem.speeds[j] / weights[j])
        rates[j] = max(slowest, free) / problem.speeds[j]
    return price


@leaf
def unlimited_optimum(problem: Problem, weights: Floats, rates: Floats) -> float:
    """Fill in the cheapest real rates as if there were no limits; return the price of delay."""
    # The delay falls about as 1 / (slowest - arrival), so secants through its inverse close fast.
    low, high = 0.0, math.inf
    last, last_miss = 0.0, -1.0
    spare = max(problem.stages.sum() / problem.budget - problem.arrival, 1.0 / problem.budget)
    price = 0.0
    for _ in range(60):
        price = _rates_above(problem, weights, problem.arrival + spare, rates)
        miss = problem.budget / delay(problem, rates) - 1.0
        if miss < 0.0:
            low = spare
        else:
            high = spare
        if abs(miss) < 1e-9 or high - low < 1e-9 * low or miss == last_miss:
            break
        guess = spare - miss * (spare - last) / (miss - last_miss)
        last, last_miss = spare, miss
        spare = guess if low < guess < high else min((low + high) / 2.0, 2.0 * spare)
    return price


@leaf
def _overdraft_at(
    problem: Problem, limit: int, toll: float, weights: Floats, trial: Floats, rates: Floats
) -> float:
    """The overdraft of one limit at the optimum for `weights` plus a toll on that limit."""
    for j in range(len(rates)):
        trial[j] = weights[j] + toll * problem.use[limit, j]
    unlimited_optimum(problem, trial, rates)
    return overdraft(problem, limit, rates)


@inner
def _least_toll(problem: Problem, limit: int, weights: Floats, rates: Floats) -> float:
    """The least toll on one limit that makes the optimum keep it; infinite if none does."""
    trial = np.empty(len(rates))
    low, above = 0.0, _overdraft_at(problem, limit, 0.0, weights, trial, rates)
    if above <= 0.0:
        return 0.0
    # The toll is scale * x / (1 - x) with x between 0 and 1, found by false position.
    scale = weights.sum() / problem.use[limit].sum()
    high = 1.0 - 1e-6
    below = _overdraft_at(problem, limit, scale * high / (1.0 - high), weights, trial, rates)
    if below > 0.0:
        return math.inf
    for _ in range(40):
        x = low + (high - low) * min(max(above / (above - below), 0.02), 0.98)
        over = _overdraft_at(problem, limit, scale * x / (1.0 - x), weights, trial, rates)
        if over > 0.0:
            low, above, below = x, over, below / 2.0
        else:
            high, below, above = x, over, above / 2.0
            if over > -1e-6 * problem.room[limit]:
                break
    return float(scale * high / (1.0 - high))


@inner
def _hopeless(problem: Problem, weights: Floats, tolls: Floats) -> bool:
    """Whether even the rates that pay least in `tolls` overdraw the tolled limits in sum.

    Then no rates keep them all, and the tolls would grow without end.
    """
    tolled, rates = np.empty(len(weights)), np.empty(len(weights))
    for j in range(len(weights)):
        tolled[j] = weights[j] - (1.0 - 1e-9) * problem.weights[j]
    unlimited_optimum(problem, tolled, rates)
    over = 0.0
    for limit in range(len(tolls)):
        over += tolls[limit] * (overdraft(problem, limit, rates) - 1e-5 * problem.room[limit])
    return over > 0.0


@inner
def relaxed_optimum(problem: Problem, weights: Floats, rates: Floats) -> tuple[float, float]:
    """Fill in the cheapest real rates within the limits, and the weights with the limits' tolls.

    Returns the price of delay, which is 0 if no rates will do, and the tolls on all the room.
    """
    for j in range(len(rates)):
        weights[j] = problem.weights[j]
    tolls = np.zeros(len(problem.room))
    price = unlimited_optimum(problem, weights, rates)
    for _ in range(12):
        settled = True
        for limit in range(len(tolls)):
            over = overdraft(problem, limit, rates) / max(problem.room[limit], 1e-300)
            if over <= 1e-5 and (tolls[limit] == 0.0 or over > -1e-4):
                continue
            settled = False
            for j in range(len(rates)):
                weights[j] = max(
                    weights[j] - tolls[limit] * problem.use[limit, j], problem.weights[j]
                )
            tolls[limit] = _least_toll(problem, limit, weights, rates)
            if math.isinf(tolls[limit]):
                return 0.0, 0.0
            for j in range(len(rates)):
                weights[j] += tolls[limit] * problem.use[limit, j]
            if _hopeless(problem, weights, tolls):
                return 0.0, 0.0
            price = unlimited_optimum(problem, weights, rates)
        if settled:
            break
    paid = 0.0
    for limit in range(len(tolls)):
        paid += tolls[limit] * problem.room[limit]
    return price, paid
