"""The search as placers use it: a request and prices in, the cheapest embedding found out."""

from typing import NamedTuple

import numpy as np

from slicebed.agent.networks.search.arrays import Adjacency, Needs, Supply
from slicebed.agent.networks.search.levels import search
from slicebed.agent.networks.search.plan import draw_up
from slicebed.agent.networks.search.region import Region, carve
from slicebed.agent.networks.search.tables import measure
from slicebed.agent.networks.search.trace import trace
from slicebed.model.claims import TOLERANCE
from slicebed.model.jit import kernel, subroutine
from slicebed.model.ledger import Resources
from slicebed.model.placement import Placement, Rejection
from slicebed.model.requests import Demand
from slicebed.model.schema import Floats, Ints
from slicebed.model.substrate import Substrate

NONE_FOUND = 1e14  # A cost, in a plan's units, above that of any embedding.
FIRST_HOSTS = 192  # The hosts in the first region, unless the request is large.
LAST_HOSTS = 3072  # After a failure the region grows fourfold, up to this many.
TABLE_ENTRIES = 2**24  # A grown region whose table would be larger is not searched.
TIER_WORK = 4_000_000  # Arcs × hosts × tiers: large regions get fewer tiers of bandwidth.
BEAM_ENTRIES = 2**24  # A beam is narrowed until its rows hold no more numbers than this.


class Pass(NamedTuple):
    """One run of the beam. Each looks only for embeddings cheaper than the best so far."""

    width: int
    lead: int  # It starts from the request's best connected node (0), the second best (1), …
    thin: bool = True  # See `levels.search`.
    rescue: bool = False  # It runs only while nothing has been found.


class Effort(NamedTuple):
    """How hard to search."""

    passes: tuple[Pass, ...]
    tiers: int
    optional: int = 0  # A thorough search runs this many rescue passes whatever has been found.

    @classmethod
    def full(cls, width: int) -> Effort:
        """A narrow pass sets a bound for the wide ones; a hard request gets two more."""
        narrow, half = max(1, width // 8), max(1, width // 2)
        rescues = Pass(2 * width, 3, rescue=True), Pass(half, 0, thin=False, rescue=True)
        return cls((Pass(narrow, 1), Pass(width, 0), Pass(half, 2), *rescues), tiers=6, optional=1)

    @classmethod
    def quick(cls, width: int) -> Effort:
        """One pass, and a second for a hard request: for training."""
        return cls((Pass(width, 0), Pass(width, 1, rescue=True)), tiers=2)


class Embedding(NamedTuple):
    """A placement, and the sum over all that it takes of amount times price."""

    placement: Placement
    cost: float


class Embedder:
    """Searches one substrate. Building one loads the compiled code."""

    def __init__(self, substrate: Substrate, effort: Effort) -> None:
        graph = substrate.graph
        self._graph = graph.first.copy(), graph.neighbours.copy(), graph.arcs // 2
        # Half of the ledger's tolerance lets 0.1 + 0.2 fit in 0.3.
        self._cpu_slack = np.where(graph.is_server, TOLERANCE / 2, -1.0)
        self._passes, self._tiers = np.array(effort.passes, dtype=np.int64), effort.tiers
        self._thorough = self._passes.copy()
        self._thorough[np.flatnonzero(self._passes[:, -1])[: effort.optional], -1] = 0
        cpu, bw = np.zeros(len(graph.cpu)), np.zeros(len(graph.ends))
        needs = np.ones(1), np.empty((0, 2), np.int64), np.empty(0)
        _find(self._graph, (cpu, bw, cpu, bw + 1), needs, self._passes, self._tiers)

    def embed(
        self,
        demand: Demand,
        resources: Resources,
        node_price: Floats,
        link_price: Floats,
        thorough: bool = False,
    ) -> Embedding | Rejection:
        """Return the cheapest embedding found. Link prices must be positive, and about 1."""
        cpu = np.maximum(resources.free_cpu, 0.0) + self._cpu_slack
        room = np.maximum(resources.free_bw + TOLERANCE / 2, 0.0)
        supply, needs = (cpu, room, node_price, link_price), (demand.cpu, demand.ends, demand.bw)
        passes = self._thorough if thorough else self._passes
        cost, found, visited, spans = _find(self._graph, supply, needs, passes, self._tiers)
        if len(found) == 0:
            if not _servers_suffice(cpu, demand.cpu):
                return Rejection(f"too few servers have the CPU for its {len(demand.cpu)} nodes")
            return Rejection("no hosts with the CPU were found that the free bandwidth can join")
        hosts, steps = found.tolist(), tuple(visited.tolist())
        paths = [
            steps[start:end] if steps[start] == hosts[u] else steps[start:end][::-1]
            for (start, end), u in zip(spans.tolist(), demand.ends[:, 0].tolist(), strict=True)
        ]
        return Embedding(Placement(tuple(hosts), tuple(paths)), cost)


def _servers_suffice(free: Floats, asked: Floats) -> bool:
    """Tell whether each node could have a server of its own, bandwidth aside."""
    return len(asked) <= len(free) and bool((np.sort(free)[-len(asked) :] >= np.sort(asked)).all())


@kernel
def _find(
    arcs: tuple[Ints, Ints, Ints],
    offered: tuple[Floats, Floats, Floats, Floats],
    asked: tuple[Floats, Ints, Floats],
    passes: Ints,
    tiers: int,
) -> tuple[float, Ints, Ints, Ints]:
    """Search ever larger regions. Returns the cost and what `trace` does; no hosts on failure.

    The arguments are plain tuples, which numba takes from Python faster than named ones.
    """
    graph, supply, needs = Adjacency(*arcs), Supply(*offered), Needs(*asked)
    most_hosts = max(FIRST_HOSTS, 3 * len(needs.cpu))
    region = carve(graph, supply, needs, most_hosts)
    while len(region.hosts) >= len(needs.cpu):
        found = _search_region(region, needs, passes, tiers)
        most_hosts *= 4
        if len(found[1]) or region.whole or most_hosts > LAST_HOSTS:
            return found
        region = carve(graph, supply, needs, most_hosts)
        if len(region.nodes) * len(region.hosts) > TABLE_ENTRIES:
            break
    return _nothing()


@subroutine
def _search_region(
    region: Region, needs: Needs, passes: Ints, tiers: int
) -> tuple[float, Ints, Ints, Ints]:
    hosts, links = len(region.hosts), len(region.room)
    affordable = TIER_WORK // ((2 * links + len(region.nodes)) * hosts)
    tables = measure(region, needs.bw, max(1, min(tiers, affordable)))
    widest = max(1, BEAM_ENTRIES // (len(needs.cpu) * hosts + 2 * links))
    found, ceiling = _nothing(), NONE_FOUND
    for index in range(len(passes)):
        width, lead, thin, rescue = passes[index]
        if rescue and len(found[1]):
            break
        plan = draw_up(region, tables, needs, lead)
        cost, chosen = search(region, tables, plan, min(width, widest), ceiling, thin > 0)
        if cost < ceiling:
            placed, steps, spans = trace(region, tables, plan, chosen)
            # The margin keeps rounding from passing off a tie as a gain.
            found, ceiling = (cost * plan.unit, placed, steps, spans), cost * (1 - 1e-5)
    return found


@subroutine
def _nothing() -> tuple[float, Ints, Ints, Ints]:
    return 0.0, np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 2), np.int64)
