"""DPGA: a genetic search over hosts and over the order in which links claim their paths."""

from typing import Annotated

import numpy as np
from pydantic import Field

from slicebed.agent.networks.paths import Wiring, embed, hosts_with_room, reserve_path
from slicebed.agent.networks.ranking import pair_by_rank
from slicebed.agent.networks.rehearsal import rehearse
from slicebed.agent.placer import Context, Placer, read_options
from slicebed.model.jit import kernel
from slicebed.model.ledger import Resources
from slicebed.model.placement import Outcome, Rejection
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Flags, Floats, Ints, Record

# How often a mutation looks for a host with room before it gives up.
MUTATION_TRIES = 8


class DpgaSettings(Record):
    """The size of the search; by default, that in the InDS authors' comparison."""

    population: Annotated[int, Field(ge=2, le=1_000)] = 8
    generations: Annotated[int, Field(ge=0, le=10_000)] = 8


class Dpga(Placer[NetworkRequest]):
    """Evolves embeddings from the worst-fit one, towards the least bandwidth used.

    An individual is a host for each node and an order of the links, in which they take
    breadth-first paths over the room that is left.
    """

    kind = "networks"
    takes_options = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.settings = read_options(DpgaSettings, context.options, "dpga")
        self.random = np.random.default_rng(context.seed)
        rehearse(self.place)

    def place(self, request: NetworkRequest, resources: Resources) -> Outcome:
        demand = request.demand
        worst_fit = pair_by_rank(request, resources, demand.cpu, resources.free_cpu)
        if isinstance(worst_fit, Rejection):
            return worst_fit
        hosts, order = _evolve(
            Wiring.of(resources),
            resources.free_bw,
            np.array([hosts_with_room(cpu, resources) for cpu in demand.cpu]),
            demand.ends,
            demand.bw,
            np.array(worst_fit),
            self.settings.population,
            self.settings.generations,
            int(self.random.integers(2**31)),
        )
        return embed(request, hosts, resources, order)


@kernel
def _evolve(
    wiring: Wiring,
    free_bw: Floats,
    fits: Flags,
    ends: Ints,
    bw: Floats,
    ancestor: Ints,
    size: int,
    generations: int,
    seed: int,
) -> tuple[Ints, Ints]:
    """Return the fittest individual's hosts and order. `fits` is (request nodes, nodes)."""
    np.random.seed(seed)  # noqa: NPY002 (numba keeps this state apart from numpy's)
    hosts = np.empty((size, len(ancestor)), np.int64)
    orders = np.empty((size, len(bw)), np.int64)
    costs = np.empty(size)
    widest_first = np.argsort(-bw)
    for member in range(size):
        hosts[member], orders[member] = ancestor, widest_first
        for _ in range(member):
            _mutate(wiring, fits, ends, hosts[member], orders[member])
        costs[member] = _cost(wiring, free_bw, ends, bw, hosts[member], orders[member])

    for _ in range(generations * size):
        mother, father = _tournament(costs), _tournament(costs)
        child, order = _cross(hosts[mother], hosts[father]), orders[mother].copy()
        _mutate(wiring, fits, ends, child, order)
        cost, weakest = _cost(wiring, free_bw, ends, bw, child, order), costs.argmax()
        if cost <= costs[weakest]:
            hosts[weakest], orders[weakest], costs[weakest] = child, order, cost
    return hosts[costs.argmin()], orders[costs.argmin()]


@kernel
def _cost(
    wiring: Wiring, free_bw: Floats, ends: Ints, bw: Floats, hosts: Ints, order: Ints
) -> float:
    """Return the bandwidth used. A link with no path costs more than all paths together."""
    room = free_bw.copy()
    penalty = 1.0 + bw.sum() * len(wiring.first)
    cost = 0.0
    for link in order:
        path, _ = reserve_path(wiring, room, hosts[ends[link, 0]], hosts[ends[link, 1]], bw[link])
        cost += bw[link] * (len(path) - 1) if len(path) else penalty
    return cost


@kernel
def _below(count: int) -> int:
    return np.random.randint(count)  # noqa: NPY002


@kernel
def _tournament(costs: Floats) -> int:
    one, other = _below(len(costs)), _below(len(costs))
    return one if costs[one] <= costs[other] else other


@kernel
def _cross(mother: Ints, father: Ints) -> Ints:
    """Take each host from either parent, but never one that the child uses already."""
    child = mother.copy()
    for node in range(len(child)):
        if _below(2) and father[node] not in child:
            child[node] = father[node]
    return child


@kernel
def _mutate(wiring: Wiring, fits: Flags, ends: Ints, hosts: Ints, order: Ints) -> None:
    """Swap two links in the order, and move one end of a link: anywhere, or near its other end."""
    if len(ends) == 0:
        return
    link, other = _below(len(ends)), _below(len(ends))
    order[link], order[other] = order[other], order[link]
    side = _below(2)
    node = ends[link, side]
    host = hosts[ends[link, 1 - side]] if _below(2) else _below(fits.shape[1])
    for _ in range(MUTATION_TRIES):
        if fits[node, host] and host not in hosts:
            hosts[node] = host
            return
        start, end = wiring.first[host], wiring.first[host + 1]
        if end > start:
            host = wiring.neighbours[start + _below(end - start)]
