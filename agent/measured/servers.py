"""Finding each server's real speed, and the overhead per hop, from chains' packets.

A chain's packets show two things: the time that one takes when it does not wait, and the service
time of the slowest VNF. Both are linear in the servers' slowness (1 / speed) and the overhead, so
a Kalman filter holds what is known and how surely.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from slicebed.model.calibration import Calibration
from slicebed.model.delay import stage_slots
from slicebed.model.placement import Slice
from slicebed.model.probe import Trace
from slicebed.model.schema import Floats
from slicebed.model.substrate import Substrate
from slicebed.model.twin import ideal_delays

FEWEST_PACKETS = 20
SURE = 0.0005
"""A speed is known once its deviation is below this share. Near 99 % load, an error of 0.1 % in
speed is one of 10 % in waiting time."""
TRANSIT_ERROR = 0.01
"""What the linear model of overhead leaves unexplained, as a share of a chain's transit time."""
SERVICE_ERROR = 0.0002
"""The least error assumed of a fitted service time, as a share of it."""


class Timing(NamedTuple):
    """What one trace shows, in seconds, each with its standard deviation."""

    transit: float
    transit_error: float
    service: float
    service_error: float


def fit_timing(trace: Trace) -> Timing | None:
    """Fit a single deterministic queue and a fixed delay to the packets that were delivered."""
    delivered = ~np.isnan(trace.received)
    sent, received = trace.sent[delivered], trace.received[delivered]
    if len(sent) < FEWEST_PACKETS:
        return None
    delays = received - sent
    # Packets that queued leave one service time apart.
    guess = np.array([delays.min(), np.quantile(np.diff(received), 0.1)])
    if guess.min() <= 0:
        return None

    def misfit(scale: Floats) -> Floats:
        transit, service = scale * guess
        return np.asarray((transit + ideal_delays(sent, [1 / service], [0]) - delays) / guess[0])

    fit = least_squares(misfit, [1.0, 1.0], bounds=(1e-3, 1e3), loss="soft_l1", f_scale=0.01)
    information = fit.jac.T @ fit.jac + 1e-12 * np.eye(2)
    # Neighbouring packets meet the same stalls, so only about one in ten counts as independent.
    errors = np.sqrt(10 * np.mean(fit.fun**2) * np.diag(np.linalg.inv(information)))
    transit, service = fit.x * guess
    errors = np.hypot(errors * guess, [TRANSIT_ERROR * transit, SERVICE_ERROR * service])
    return Timing(transit, errors[0], service, errors[1])


class ServerSpeeds:
    """A Gaussian belief about each server's slowness and, last, the overhead per hop."""

    def __init__(self, substrate: Substrate, start: Calibration, typical_deadline: float) -> None:
        self._substrate = substrate
        self._servers: list[int] = substrate.graph.servers.tolist()
        self._column = {server: column for column, server in enumerate(self._servers)}
        self._mean = np.append(1 / start.speeds(substrate)[self._servers], start.hop_overhead)
        self._covariance = np.diag([1.0] * len(self._servers) + [(0.002 * typical_deadline) ** 2])
        self._start = start

    def learn(self, chain: Slice, trace: Trace) -> None:
        timing = fit_timing(trace)
        if timing is None:
            return
        hosts = set(chain.placement.hosts)
        if len(hosts) == 1:  # Otherwise it is not known whose service time was seen.
            row = np.zeros(len(self._mean))
            row[self._column[hosts.pop()]] = 1 / min(chain.placement.rates)
            self._observe(row, timing.service, timing.service_error)
        self._observe(self._transit_row(chain), timing.transit, timing.transit_error)

    def unsure(self) -> list[int]:
        """The servers whose speed is not yet known well enough, the least known first."""
        doubt = self._deviations()
        return [self._servers[column] for column in np.argsort(-doubt) if doubt[column] > SURE]

    def most_telling(self, chains: Sequence[Slice], count: int) -> list[int]:
        """Pick, one after another, the chain whose delay would still be least certain."""
        rows = np.array([self._transit_row(chain) for chain in chains])
        rows /= (rows @ self._mean)[:, None]
        joint = rows @ self._covariance @ rows.T
        chosen: list[int] = []
        for _ in range(min(count, len(chains))):
            doubt = joint.diagonal().copy()
            doubt[chosen] = -np.inf
            chosen.append(pick := int(doubt.argmax()))
            joint -= np.outer(joint[pick], joint[pick]) / (joint[pick, pick] + TRANSIT_ERROR**2)
        return chosen

    def speeds(self) -> dict[str, float]:
        """Each server's speed, at the low end of what is likely.

        One that cannot be told from its declared speed gets exactly 1, so it loses no capacity.
        """
        found = {}
        estimates = zip(self._servers, self._mean[:-1], self._deviations(), strict=True)
        for server, slowness, doubt in estimates:
            name = str(self._substrate.ids[server])
            if doubt > 0.05:
                found[name] = self._start.server_speed.get(name, 1.0)
            elif slowness < 1 + max(3 * doubt, 2 * SURE):
                found[name] = 1.0
            else:
                found[name] = float(f"{(1 - max(2 * doubt, SURE)) / slowness:.4g}")
        return found

    @property
    def hop_overhead(self) -> float:
        return max(0.0, float(self._mean[-1]))

    def _deviations(self) -> Floats:
        return np.asarray(np.sqrt(self._covariance.diagonal()[:-1].clip(0)) / abs(self._mean[:-1]))

    def _transit_row(self, chain: Slice) -> Floats:
        placed, row = chain.placement, np.zeros(len(self._mean))
        for host, rate, slots in zip(placed.hosts, placed.rates, stage_slots(placed), strict=True):
            row[self._column[host]] += slots / rate
        row[-1] = sum(len(path) - 1 for path in placed.paths)
        return row

    def _observe(self, row: Floats, value: float, error: float) -> None:
        shared = self._covariance @ row
        surprise = value - row @ self._mean
        # A reading more than three deviations out counts as if it were just three out.
        spread = max(row @ shared + error**2, (surprise / 3) ** 2)
        self._mean += shared * surprise / spread
        self._covariance -= np.outer(shared, shared) / spread
