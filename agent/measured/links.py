"""Finding each link's real capacity, by overfilling paths and timing what comes out.

A path delivers the capacity of its narrowest link, so every link on it carries at least that. A
link is slow if no path through it delivered what its declared figures allow.
"""

from itertools import pairwise

import networkx as nx
import numpy as np

from slicebed.model.calibration import Calibration
from slicebed.model.placement import Path
from slicebed.model.probe import Trace
from slicebed.model.schema import Ints
from slicebed.model.workload import ChainWorkload, Workload

SOUND = 0.97
"""A link that carried this share of what was expected is taken to be as declared."""
TRIES = 3
"""How often a link is overfilled, by other paths where there are any, before it counts as slow."""


def delivered_rate(trace: Trace) -> float:
    """The packets/s that arrived in the second half of a trace, when any burst credit is spent."""
    arrivals = np.sort(trace.received[~np.isnan(trace.received)])
    late = arrivals[len(arrivals) // 2 :]
    return float((len(late) - 1) / (late[-1] - late[0])) if len(late) > 2 else 0.0


class LinkCapacities:
    """The most that each link has been seen to carry."""

    def __init__(self, workload: Workload, start: Calibration) -> None:
        self._substrate = substrate = workload.substrate
        self._graph = graph = substrate.graph
        self._start = start.link_shares(substrate)
        self._carried = np.zeros(len(substrate.links))
        self._sound = np.zeros(len(substrate.links), dtype=np.bool_)
        self._tries = np.where(graph.link_bw > 0, 0, TRIES)
        self._network = nx.Graph()
        self._network.add_nodes_from(range(len(substrate.nodes)))
        for link in np.flatnonzero(graph.link_bw > 0).tolist():
            self._network.add_edge(*graph.ends[link].tolist(), link=link)
        self._servers = set(graph.servers.tolist())
        chains = isinstance(workload, ChainWorkload)
        self._sources = {substrate.gateway} if chains else self._servers
        self._forwards = graph.is_switch if chains else np.ones_like(graph.is_switch)

    def declared(self, path: Path) -> float:
        """What `path` should carry."""
        return float(self._graph.link_bw[self._links(path)].min())

    def learn(self, path: Path, carried: float) -> None:
        links = self._links(path)
        self._carried[links] = np.maximum(self._carried[links], carried)
        self._sound[links] |= carried >= SOUND * self.declared(path)

    def unsure(self) -> list[int]:
        """The links that are neither known to be sound nor known to be slow, least tried first."""
        links = np.flatnonzero(~self._sound & (self._tries < TRIES))
        return [int(link) for link in links[np.argsort(self._tries[links], kind="stable")]]

    def next_paths(self, count: int) -> list[Path]:
        """Paths through up to `count` unsure links. They share no link, so they can run at once."""
        paths: list[Path] = []
        taken: set[int] = set()
        for link in self.unsure():
            if len(paths) == count:
                break
            if link in taken:
                continue
            u, v = self._graph.ends[link].tolist()
            found = [path for path in (self._through(u, v), self._through(v, u)) if path]
            if not found:  # No slice can use it either.
                self._tries[link] = TRIES
                continue
            path = min(found, key=lambda path: sum(map(self._doubt, self._links(path))))
            if taken.isdisjoint(links := self._links(path).tolist()):
                paths.append(path)
                taken.update(links)
                self._tries[link] += 1
        return paths

    def shares(self) -> dict[str, float]:
        """Each link's share of its declared capacity; the earlier figure until that is known."""
        shares = np.where(self._sound, 1.0, self._start)
        slow = ~self._sound & (self._tries >= TRIES) & (self._carried > 0)
        shares[slow] = np.minimum(self._carried[slow] / self._graph.link_bw[slow], 1.0)
        name = self._substrate.link_name
        return {name(link): float(f"{share:.3g}") for link, share in enumerate(shares)}

    def _links(self, path: Path) -> Ints:
        return np.array([self._graph.arc_between[hop] // 2 for hop in pairwise(path)])

    def _doubt(self, link: int) -> float:
        """How likely `link` is to be what holds a path back, as a cost of routing over it."""
        if self._sound[link]:
            return 1.0
        return 2.0 + 100.0 * bool(self._carried[link]) + 100.0 * float(self._tries[link])

    def _through(self, u: int, v: int) -> Path | None:
        """The least doubtful path that a slice could take over the hop from `u` to `v`."""
        before = self._reach(u, self._sources, avoid={v})
        after = before and self._reach(v, self._servers, avoid=set(before))
        return (*reversed(before), *after) if before and after else None

    def _reach(self, start: int, ends: set[int], avoid: set[int]) -> list[int] | None:
        if start in ends:
            return [start]

        def cost(tail: int, head: int, edge: dict[str, int]) -> float | None:
            return self._doubt(edge["link"]) if self._forwards[tail] and head not in avoid else None

        costs, paths = nx.single_source_dijkstra(self._network, start, weight=cost)
        end = min(ends & costs.keys(), key=costs.__getitem__, default=None)
        return None if end is None else list(paths[end])
