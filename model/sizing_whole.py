"""Least-cost whole rates: branch and bound around the relaxed optimum.

With the relaxed optimum's price of delay and tolls, the cost of any rates that meet the deadline is
at least a sum of one convex term for each VNF and one for the slowest rate. The search takes each
slowest rate in turn, moves each other rate away from its own minimum until that sum passes the
best cost found, and solves for the last rate directly.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from slicebed.model.jit import inner, kernel, leaf
from slicebed.model.schema import Floats
from slicebed.model.sizing_relaxed import Problem, relaxed_optimum, wait, within_limits

EXACT = 4_000  # nodes after which the search settles for the best rates found
# Settle for the first rates found, which cost a few packets/s too much at most. As a plain int it
# would make numba compile its callees a second time.
QUICK = cast(int, np.int64(0))
_PATIENCE = 1_500  # nodes spent on finding any rates at all, where the limits leave almost none


class _Search(NamedTuple):
    """The bound's constants and the work space, each array of K entries."""

    problem: Problem
    price: float  # of a second of delay
    weights: Floats  # the problem's, with tolls
    order: Floats  # the VNF decided at each depth
    rates: Floats  # the branch at hand; rates not yet decided are at their floors
    floors: Floats
    centres: Floats  # the whole rate at or above its floor that makes each VNF's term least
    below: Floats  # the next rates to try on either side
    above: Floats
    highest: Floats
    best: Floats


@leaf
def _term(search: _Search, j: int, rate: float) -> float:
    seconds = search.problem.stages[j] / (search.problem.speeds[j] * rate)
    return float(search.weights[j] * rate + search.price * seconds)


@leaf
def _set_floors(search: _Search, slowest: float) -> tuple[float, float]:
    """Start on one slowest rate. Returns the least sum of terms, for real and for whole rates."""
    problem = search.problem
    real = whole = search.price * (wait(problem, slowest) - problem.budget)
    for j in range(len(search.rates)):
        floor = slowest / problem.speeds[j]
        free = math.sqrt(search.price * problem.stages[j] / problem.speeds[j] / search.weights[j])
        real += _term(search, j, max(floor, free))
        search.rates[j] = search.floors[j] = np.ceil(floor - 1e-9)
        centre = max(search.floors[j], np.floor(free))
        if _term(search, j, centre + 1.0) < _term(search, j, centre):
            centre += 1.0
        search.centres[j] = centre
        whole += _term(search, j, centre)
    return real, whole


@leaf
def _finish(search: _Search, seconds: float, cost_to_beat: float) -> float:
    """Give the last VNF the least rate that keeps within `seconds`; keep the result if best."""
    problem, rates, last = search.problem, search.rates, int(search.order[-1])
    cost = 0.0
    for j in range(len(rates)):
        if j != last:
            seconds -= problem.stages[j] / (problem.speeds[j] * rates[j])
            cost += problem.weights[j] * rates[j]
    if seconds <= 0.0:
        return cost_to_beat
    needed = problem.stages[last] / (problem.speeds[last] * seconds)
    rates[last] = max(search.floors[last], np.ceil(needed * (1.0 - 1e-13)))
    cost += problem.weights[last] * rates[last]
    if cost < cost_to_beat and within_limits(problem, rates):
        cost_to_beat = cost * (1.0 - 1e-12)
        for j in range(len(rates)):
            search.best[j] = rates[j]
    rates[last] = search.floors[last]
    return cost_to_beat


@leaf
def _alike(search: _Search, i: int, j: int) -> bool:
    """Whether two VNFs could swap rates. The best rates of such VNFs differ by one at most."""
    problem = search.problem
    same = problem.stages[i] == problem.stages[j] and problem.speeds[i] == problem.speeds[j]
    for limit in range(len(problem.room)):
        same = same and problem.use[limit, i] == problem.use[limit, j]
    return bool(same and problem.weights[i] == problem.weights[j])


@leaf
def _branch(
    search: _Search, slowest: float, bound: float, cost: float, nodes: int
) -> tuple[float, int]:
    """Try, depth first, the rates whose `bound` is under `cost`. Returns cost and nodes left."""
    seconds = search.problem.budget - wait(search.problem, slowest)
    rates, below, above, highest = search.rates, search.below, search.above, search.highest
    depth, entering = 0, True
    while depth >= 0 and nodes > 0:
        nodes -= 1
        if depth == len(rates) - 1:
            cost = _finish(search, seconds, cost)
            depth, entering = depth - 1, False
            continue
        j, before = int(search.order[depth]), int(search.order[depth - 1])
        least = _term(search, j, search.centres[j])
        if not entering:
            bound -= _term(search, j, rates[j]) - least
        elif depth > 0 and _alike(search, before, j):
            below[j], above[j] = 0.0, rates[before]
            highest[j] = min(highest[before], rates[before] + 1.0)
        else:
            below[j], above[j], highest[j] = search.centres[j] - 1.0, search.centres[j], math.inf
        down = _term(search, j, below[j]) if below[j] >= search.floors[j] else math.inf
        up = _term(search, j, above[j]) if above[j] <= highest[j] else math.inf
        if bound + min(down, up) - least >= cost:
            rates[j] = search.floors[j]
            depth, entering = depth - 1, False
            continue
        bound += min(down, up) - least
        if down < up:
            rates[j], below[j] = below[j], below[j] - 1.0
        else:
            rates[j], above[j] = above[j], above[j] + 1.0
        entering = within_limits(search.problem, rates)
        if entering:
            depth += 1
        elif up <= down:
            highest[j] = 0.0
    return cost, nodes


@leaf
def _next_slowest(problem: Problem, slowest: float, upward: bool) -> float:
    """The nearest rate above or below `slowest` at which some VNF can really run."""
    nearest = math.inf if upward else 0.0
    for speed in problem.speeds:
        if upward:
            nearest = min(nearest, speed * (np.floor(slowest / speed + 1e-7) + 1.0))
        else:
            nearest = max(nearest, speed * (np.ceil(slowest / speed - 1e-7) - 1.0))
    return nearest


@leaf
def _sweep(search: _Search, start: float, tolls: float, cost: float, effort: int) -> float:
    """Branch on each slowest rate, outward from `start`; return the least cost.

    With no effort it only glances at each, and stops at the first rates that will do.
    """
    problem = search.problem
    higher = _next_slowest(problem, start, True)
    lower = _next_slowest(problem, higher, False)
    nodes, upward = effort if effort else _PATIENCE, True
    while (lower > 0.0 or higher > 0.0) and nodes > 0 and (effort or search.best[0] == 0.0):
        slowest = higher if upward else lower
        following = 0.0  # closes this side
        if slowest > problem.arrival:
            real, whole = _set_floors(search, slowest)
            fits = within_limits(problem, search.rates)
            if fits and whole - tolls < cost:
                allowed = nodes if effort else 4 * len(search.rates)
                cost, left = _branch(search, slowest, whole - tolls, cost, allowed)
                nodes -= allowed - left
            if real - tolls < cost and (fits or not upward):
                following = _next_slowest(problem, slowest, upward)
        if upward:
            higher = following
        else:
            lower = following
        nodes, upward = nodes - 1, not upward
    return cost


@inner
def _solve(problem: Problem, effort: int, best: Floats) -> bool:
    count = len(best)
    work = np.empty((8, count))
    weights, order, rates, freedom = work[0], work[1], work[2], work[3]
    price, tolls = relaxed_optimum(problem, weights, rates)
    if price == 0.0:
        return False
    slowest, cost = math.inf, 0.0
    for j in range(count):
        freedom[j] = problem.stages[j] * problem.speeds[j] / weights[j]
        slowest = min(slowest, problem.speeds[j] * rates[j])
        cost += weights[j] * (1.02 * rates[j] + 4.0)  # above the cost of any sensible rounding
        best[j] = 0.0
    # The last rate absorbs the others' rounding, so it should be the one most free to move.
    for j in range(count):
        depth = 0
        for i in range(count):
            depth += freedom[i] < freedom[j] or (freedom[i] == freedom[j] and i < j)
        order[depth] = j
    search = _Search(
        problem, price, weights, order, rates, work[3], work[4], work[5], work[6], work[7], best
    )
    for nodes in (QUICK, effort):
        cost = _sweep(search, slowest, tolls, cost, nodes)
    return bool(best[0] > 0.0)


@kernel
def least_cost_rates(problem: Problem, effort: int, rates: Floats) -> bool:
    """Fill in the cheapest whole rates that `effort` nodes find; False if there are none.

    After a failure `rates` holds those that the chain would get without limits, or else zeros.
    """
    rates[:] = 0.0
    arrival, budget, share, stages, speeds, weights, use, room = problem
    unlimited = Problem(arrival, budget, share, stages, speeds, weights, use[:0], room[:0])
    if budget <= 0.0 or not _solve(unlimited, effort, rates):
        return False
    if within_limits(problem, rates):
        return True
    limited = np.empty(len(rates))
    for j in range(len(rates)):
        limited[j] = np.floor(arrival / speeds[j]) + 1.0
    if not (within_limits(problem, limited) and _solve(problem, effort, limited)):
        return False
    for j in range(len(rates)):
        rates[j] = limited[j]
    return True
