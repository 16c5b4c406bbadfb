"""The waiting-time law of an M/D/1 queue, for deadlines that bound a percentile.

A tandem of deterministic stages makes each packet wait exactly as long as its slowest stage would
alone, so a percentile of a chain's delay is its fixed part plus that percentile of this wait.
"""

import math

from slicebed.model.jit import kernel

# Erlang's alternating series loses its digits on long waits. From this many service times on, the
# law's exponential tail is the more accurate of the two.
SERIES_LIMIT = 12.0


@kernel
def _exponential_tail(load: float) -> tuple[float, float]:
    """Return (scale, decay): a wait exceeds u service times with chance scale * exp(-decay * u)."""
    # Newton's method descends from here to the positive root of load * (exp(x) - 1) = x.
    decay = -2.0 * math.log(load)
    for _ in range(60):
        step = (load * math.expm1(decay) - decay) / (load * math.exp(decay) - 1.0)
        decay -= step
        if step <= 1e-10 * decay:
            break
    return (1.0 - load) / (decay + load - 1.0), decay


@kernel
def _erlang_series(load: float, services: float) -> float:
    """The chance of waiting at most `services` service times."""
    if services < 0.0:
        return 0.0
    total, factorial = 0.0, 1.0
    for k in range(int(services) + 1):
        factorial *= max(k, 1)
        x = load * (k - services)
        total += x**k / factorial * math.exp(-x)
    return (1.0 - load) * total


@kernel
def wait_share(arrival: float, service: float, seconds: float) -> float:
    """The share of packets that wait at most `seconds`. Both rates are in packets/s."""
    load, services = arrival / service, seconds * service
    if load >= 1.0:
        return 0.0
    if services <= SERIES_LIMIT:
        return _erlang_series(load, services)
    scale, decay = _exponential_tail(load)
    return 1.0 - scale * math.exp(-decay * services)


@kernel
def wait_quantile(arrival: float, service: float, share: float) -> float:
    """The wait in seconds that `share` (between 0 and 1) of the packets do not exceed."""
    load = arrival / service
    if load >= 1.0:
        return math.inf
    if share <= 1.0 - load:
        return 0.0
    scale, decay = _exponential_tail(load)
    services = math.log(scale / (1.0 - share)) / decay
    if services > SERIES_LIMIT:
        return services / service
    low, high = 0.0, SERIES_LIMIT + 1.0
    for _ in range(60):
        if not low < services < high:
            services = (low + high) / 2.0
        reached = _erlang_series(load, services)
        if abs(reached - share) < 1e-13 or high - low < 1e-10:
            break
        if reached < share:
            low = services
        else:
            high = services
        density = load * (reached - _erlang_series(load, services - 1.0))
        services += (share - reached) / max(density, 1e-300)
    return services / service
