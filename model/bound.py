"""A limit on the priorities that any placer can accept, even one that knows every request."""

import math

import numpy as np

from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError
from slicebed.model.schema import Floats
from slicebed.model.substrate import Substrate
from slicebed.model.workload import ChainWorkload


def priority_bound(workload: ChainWorkload, real: Calibration | None = None) -> float:
    """Bound the priority sum of chains that never leave, on servers of these `real` speeds.

    Each chain is given its cheapest conceivable form: all on one of the servers nearest to the
    gateway. The servers' interfaces are then pooled and filled as a fractional knapsack. The bound
    is loose where VNFs name their servers, or where CPU runs out before the interfaces do.
    """
    if workload.kind != "chains":
        raise InputError("only chains have priorities to bound, and this workload holds networks")
    switches = _fewest_switches(workload.substrate)
    if switches is None:
        return 0
    requests = workload.requests
    rate_sums = _least_rate_sums(
        np.array([request.rate for request in requests]),
        np.array([request.deadline for request in requests]),
        np.array([len(request.vnfs) - 1.0 for request in requests]),
        2.0 + 2 * switches,
    )
    sizes = rate_sums / [max(vnf.link_pps for vnf in request.vnfs) for request in requests]
    priorities = np.array([request.priority for request in requests])
    order = np.argsort(-priorities / sizes, kind="stable")
    sizes, priorities = sizes[order], priorities[order]
    speeds = (real or Calibration()).speeds(workload.substrate)[workload.substrate.graph.servers]
    room = speeds.sum() - (np.cumsum(sizes) - sizes)
    bound = float(priorities @ np.clip(room / sizes, 0, 1))
    return bound if (priorities % 1).any() else math.floor(bound + 1e-6)


def _fewest_switches(substrate: Substrate) -> int | None:
    """Count the switches between the gateway and its nearest server; None if it reaches none."""
    graph = substrate.graph
    between = {substrate.gateway: 0}
    queue = [substrate.gateway]
    for node in queue:
        for other in graph.neighbours[graph.first[node] : graph.first[node + 1]].tolist():
            if graph.is_server[other]:
                return between[node]
            if other not in between:
                between[other] = between[node] + 1
                queue.append(other)
    return None


def _least_rate_sums(arrival: Floats, deadline: Floats, inner: Floats, last_slots: float) -> Floats:
    """Return each chain's least sum of real-valued rates that meets its deadline.

    The `inner` VNFs take two service times each and the last takes `last_slots`. Given the slowest
    rate the sum has a closed form, which is convex in that rate.
    """

    def rate_sum(slowest: Floats) -> Floats:
        budget = deadline - arrival / (2 * slowest * (slowest - arrival))
        # Free of the floor, each rate would be in proportion to the root of its slots.
        scale = (inner * math.sqrt(2) + math.sqrt(last_slots)) / budget
        inner_rate = np.maximum(slowest, scale * math.sqrt(2))
        last_rate = np.maximum(slowest, last_slots / (budget - 2 * inner / inner_rate))
        return np.asarray(inner * inner_rate + last_rate)

    # At `low` the wait alone uses up the deadline; at `high` equal rates meet it with ease.
    low = (arrival + np.sqrt(arrival**2 + 2 * arrival / deadline)) / 2
    high = 2 * low + 2 * (2 * inner + last_slots) / deadline
    for _ in range(40):
        middle, step = (low + high) / 2, (high - low) / 50
        rising = rate_sum(middle - step) < rate_sum(middle + step)
        low, high = np.where(rising, low, middle - step), np.where(rising, middle + step, high)
    return rate_sum(high)
