"""The offline optimum of a small workload, by integer programming with HiGHS."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from slicebed.agent.online import run_online
from slicebed.agent.placer import Context, Placer
from slicebed.model.claims import chain_legs, claim_of
from slicebed.model.errors import InputError, SlicebedError
from slicebed.model.ledger import Ledger, Resources
from slicebed.model.placement import Outcome, Placement, Rejection
from slicebed.model.requests import ChainRequest
from slicebed.model.result import Result
from slicebed.model.routing import route
from slicebed.model.schema import Id
from slicebed.model.sizing import Sizer
from slicebed.model.sizing_routes import Tariff
from slicebed.model.workload import ChainWorkload

MOST_CHOICES = 50_000
"""The most ways to choose hosts, summed over the requests."""


@dataclass(frozen=True)
class Optimum:
    """The greatest priority sum, and a `result` that reaches it unless links stand in the way."""

    priority_sum: float
    result: Result | None


class _Choice(NamedTuple):
    request: ChainRequest
    placement: Placement
    use: dict[int, float]  # of the servers' CPUs and interfaces


def offline_optimum(workload: ChainWorkload, seconds: float = 60.0) -> Optimum:
    """Find the greatest priority sum that a placer could reach if it knew every request.

    It chooses among all hosts, each with its shortest routes and with the rates that take least
    CPU, least interface and least money. The servers' limits hold at every arrival. The links'
    are checked afterwards: if they do not hold, the sum is a bound and there is no result.
    """
    if workload.kind != "chains":
        raise InputError("the offline optimum is for chains, not for virtual networks")
    choices = list(_choices(workload))
    chosen: list[_Choice] = []
    if choices:
        solved = milp(
            [-choice.request.priority for choice in choices],
            constraints=_limits(choices),
            integrality=np.ones(len(choices)),
            bounds=Bounds(0, 1),
            options={"time_limit": seconds, "mip_rel_gap": 0},
        )
        if not solved.success:
            raise SlicebedError(f"HiGHS proved no optimum within {seconds:g} s: {solved.message}")
        chosen = [choice for choice, x in zip(choices, solved.x, strict=True) if x > 0.5]
    plan = {choice.request.id: choice.placement for choice in chosen}
    result = run_online(workload, _Planned(Context.of(workload), plan), name="optimum")
    reached = sum(decision.accepted for decision in result.decisions) == len(plan)
    return Optimum(sum(choice.request.priority for choice in chosen), result if reached else None)


def _choices(workload: ChainWorkload) -> Iterator[_Choice]:
    substrate, sizer = workload.substrate, Sizer(Ledger(workload).resources, workload.prices)
    chains = [sizer.chain(request) for request in workload.requests]
    count = sum(math.prod(chain.allowed.sum(axis=1).tolist()) for chain in chains)
    if count > MOST_CHOICES:
        raise InputError(
            f"the offline optimum takes up to {MOST_CHOICES:,} choices of hosts in all, and this "
            "workload has more; use fewer requests, servers or VNFs"
        )
    nodes, money = len(substrate.nodes), sizer.money
    much, little, none = np.ones(nodes), np.full(nodes, 1e-6), np.zeros(nodes)
    frugal = [Tariff(a, b, none, none, money.tolls) for a, b in ((much, little), (little, much))]
    for request, chain in zip(workload.requests, chains, strict=True):
        for hosts in product(*map(np.flatnonzero, chain.allowed)):
            outcomes = [sizer.fit(chain, np.array(hosts), tariff) for tariff in (money, *frugal)]
            for outcome in dict.fromkeys(outcomes):
                if isinstance(outcome, Placement):
                    claim = claim_of(request, outcome, substrate)
                    yield _Choice(request, outcome, {r: claim[r] for r in claim if r < 2 * nodes})


def _limits(choices: list[_Choice]) -> LinearConstraint:
    """One choice at most for each request, and no server overfull when it is at its fullest."""
    arrivals = np.unique([choice.request.arrival for choice in choices])
    departures = np.array([choice.request.departure for choice in choices])
    # Use peaks at the last arrival before a departure.
    peaks = arrivals[np.unique(np.searchsorted(arrivals, departures) - 1)].tolist()
    rows: dict[object, int] = {}
    entries = []
    for column, (request, _, use) in enumerate(choices):
        entries.append((1.0, rows.setdefault(request.id, len(rows)), column))
        for peak in peaks:
            if request.arrival <= peak < request.departure:
                for resource, amount in use.items():
                    entries.append((amount, rows.setdefault((peak, resource), len(rows)), column))
    amounts, *where = zip(*entries, strict=True)
    return LinearConstraint(coo_array((amounts, tuple(where))), ub=1)


class _Planned(Placer[ChainRequest]):
    """Follows a plan's hosts and rates, and routes around the links that have filled."""

    def __init__(self, context: Context, plan: dict[Id, Placement]) -> None:
        super().__init__(context)
        self._plan = plan

    def place(self, request: ChainRequest, resources: Resources) -> Outcome:
        if request.id not in self._plan:
            return Rejection("the optimum leaves it out")
        hosts, rates = self._plan[request.id].hosts, self._plan[request.id].rates
        paths = route(resources, chain_legs(request, hosts, rates, resources.substrate))
        return Placement(hosts, paths, rates) if paths else Rejection("the links are full")
