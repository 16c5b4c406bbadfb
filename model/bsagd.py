"""BSAGD, the SADDQN paper's allocator (Algorithm 2), with its delay (Eq. 5).

For each of the 2^(K−1) orderings of neighbouring rates, a binary search finds the least cost at
which gradient descent brings the delay within the deadline. The real rates are then rounded up.
"""

import math

import numpy as np

from slicebed.model.jit import inner, kernel
from slicebed.model.schema import Floats
from slicebed.model.sizing_relaxed import Problem, wait, within_limits

LONGEST = 12  # VNFs; each one more doubles the time
_STEPS = 200  # of gradient descent, at most
_SWEEPS = 100  # of the projection, at most


@inner
def _delay(problem: Problem, drops: int, rates: Floats) -> float:
    """Problem P2's objective. Bit j of `drops` says that VNF j is slower than the one before."""
    total = 0.0
    for j in range(len(rates)):
        real = problem.speeds[j] * rates[j]
        if real <= problem.arrival:
            return math.inf
        total += problem.stages[j] / real + (wait(problem, real) if drops >> j & 1 else 0.0)
    return total


@inner
def _constraints(problem: Problem, drops: int) -> tuple[Floats, Floats]:
    """Return (20a)–(20d) and stability as `rows @ rates <= bounds`. Row 0 is the cost."""
    count, limits = len(problem.stages), len(problem.room)
    rows, bounds = np.zeros((2 * count + limits, count)), np.zeros(2 * count + limits)
    for j in range(count):
        rows[0, j] = problem.weights[j]
        if j:
            sign = 1.0 if drops >> j & 1 else -1.0
            rows[j, j], rows[j, j - 1] = sign * problem.speeds[j], -sign * problem.speeds[j - 1]
        rows[count + j, j], bounds[count + j] = -problem.speeds[j], -problem.arrival - 1e-3
        for limit in range(limits):
            rows[2 * count + limit, j] = problem.use[limit, j]
            # Rounding up adds one packet/s at most.
            bounds[2 * count + limit] += problem.room[limit] / count - problem.use[limit, j]
    return rows, bounds


@inner
def _project(rows: Floats, bounds: Floats, rates: Floats) -> bool:
    """Move `rates` to the nearest point within the constraints (Hildreth's method), if any."""
    pushes = np.zeros(len(bounds))
    for _ in range(_SWEEPS):
        moved = 0.0
        for row in range(len(bounds)):
            over, norm = -bounds[row], 0.0
            for j in range(len(rates)):
                over += rows[row, j] * rates[j]
                norm += rows[row, j] ** 2
            push = max(over / norm, -pushes[row]) if norm else 0.0
            if push:
                pushes[row] += push
                for j in range(len(rates)):
                    rates[j] -= push * rows[row, j]
                    moved = max(moved, abs(push * rows[row, j]))
        if moved < 1e-4:
            return True
    return False


@inner
def _descend(problem: Problem, drops: int, rows: Floats, bounds: Floats, rates: Floats) -> float:
    """Minimise the delay by projected gradient descent, from and into `rates`."""
    slope, trial = np.empty(len(rates)), np.empty(len(rates))
    if not _project(rows, bounds, rates):
        return math.inf
    delay, step = _delay(problem, drops, rates), float(rates.max())
    for _ in range(_STEPS):
        steepest = 0.0
        for j in range(len(rates)):
            real = problem.speeds[j] * rates[j]
            slope[j] = problem.stages[j] / real**2
            if drops >> j & 1:
                slope[j] += (wait(problem, real) - wait(problem, real + 1e-4)) / 1e-4
            slope[j] *= problem.speeds[j]
            steepest = max(steepest, slope[j])
        for j in range(len(rates)):
            trial[j] = rates[j] + step * slope[j] / steepest
        reached = _delay(problem, drops, trial) if _project(rows, bounds, trial) else delay
        if reached < delay * (1.0 - 1e-9):
            delay, step = reached, step * 1.5
            for j in range(len(rates)):
                rates[j] = trial[j]
        else:
            step /= 4.0
            if step < 1e-2:
                break
    return delay


@inner
def _search_ordering(problem: Problem, drops: int, best: Floats) -> bool:
    """Algorithm 2: fill in the real rates of least cost for one ordering, if there are any."""
    rows, bounds = _constraints(problem, drops)
    count = len(best)
    low = high = 0.0
    for j in range(count):
        best[j] = math.inf
        for limit in range(len(problem.room)):
            if problem.use[limit, j] > 0.0:
                best[j] = min(best[j], problem.room[limit] / problem.use[limit, j])
        low += problem.weights[j] * problem.arrival / problem.speeds[j]
        high += problem.weights[j] * best[j]
    bounds[0] = high
    if not _descend(problem, drops, rows, bounds, best) <= problem.budget:
        return False
    while high - low > problem.weights.min():
        bounds[0] = (low + high) / 2.0
        rates = best.copy()
        if _descend(problem, drops, rows, bounds, rates) <= problem.budget:
            high = bounds[0]
            for j in range(count):
                best[j] = rates[j]
        else:
            low = bounds[0]
    return True


@inner
def _round_up(problem: Problem, drops: int, rates: Floats) -> int:
    """Make the rates whole without adding a drop in rate. Returns the drops that remain."""
    remaining = 1
    rates[0] = np.ceil(rates[0])
    for j in range(1, len(rates)):
        level = rates[j - 1] * problem.speeds[j - 1] / problem.speeds[j]
        rates[j] = np.ceil(rates[j] if drops >> j & 1 else max(rates[j], level - 1e-9))
        if rates[j] < level - 1e-9:
            remaining |= 1 << j
    return remaining


@kernel
def bsagd_rates(problem: Problem, best: Floats) -> bool:
    """Fill in the cheapest rates over all orderings; False if there are none, or too many VNFs.

    Every VNF must fall under some limit, since the limits give the search its upper end.
    """
    if len(best) > LONGEST:
        return False
    rates, least = np.empty(len(best)), math.inf
    for drops in range(1, 2 ** len(best), 2):  # The first VNF always has a queue.
        if not _search_ordering(problem, drops, rates):
            continue
        remaining, cost = _round_up(problem, drops, rates), 0.0
        for j in range(len(rates)):
            cost += problem.weights[j] * rates[j]
        on_time = _delay(problem, remaining, rates) <= problem.budget
        if cost < least and on_time and within_limits(problem, rates):
            least = cost
            for j in range(len(rates)):
                best[j] = rates[j]
    return least < math.inf
