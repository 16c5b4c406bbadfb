"""Sizing by flavour, as the SADDQN paper's DDQN baselines do: CPU shares that are powers of two."""

import numpy as np

from slicebed.model.jit import inner
from slicebed.model.schema import Floats
from slicebed.model.sizing_relaxed import Problem, delay, wait, within_limits


@inner
def flavoured_rates(problem: Problem, cpu: Floats, smallest: float, rates: Floats) -> bool:
    """Fill in the rates of the smallest flavours that meet the deadline; False if they do not fit.

    `cpu` is the share of a server that one packet/s takes at each VNF. Every VNF starts at the
    share `smallest`. The slowest doubles while its queue is most of the delay, and otherwise the
    one that saves most delay for its cost.
    """
    shares = np.full(len(rates), smallest)
    while True:
        slowest, thriftiest, lowest, best = 0, 0, np.inf, 0.0
        for j in range(len(rates)):
            rates[j] = max(np.floor(shares[j] / cpu[j] + 1e-9), 1e-9)
            real = rates[j] * problem.speeds[j]
            saving = problem.stages[j] / (real * rates[j] * problem.weights[j])
            if real < lowest:
                slowest, lowest = j, real
            if saving > best and shares[j] < 1.0:
                thriftiest, best = j, saving
        total = delay(problem, rates)
        if total <= problem.budget:
            return within_limits(problem, rates)
        chosen = slowest if wait(problem, lowest) >= total / 2.0 else thriftiest
        if shares[chosen] >= 1.0:
            rates[:] = 0.0
            return False
        shares[chosen] *= 2.0
