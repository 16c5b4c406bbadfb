"""Flow tables without switches: a rulebook and the app's decisions, wired to dictionaries."""

import random
from collections import deque
from itertools import combinations, count

import networkx as nx
from hypothesis import strategies as st

from slicebed.controller.addresses import ANY_HOST_MAC
from slicebed.controller.fabric import Fabric
from slicebed.controller.rulebook import Rulebook
from slicebed.controller.rules import ANY_PORT
from slicebed.controller.tables import Tables


class RolledBack(Exception):
    pass


class FakeSwitch:
    """Queues what it is sent, so that the network decides when each change takes effect."""

    def __init__(self, shuffle):
        self.table, self.inbox = {}, deque()
        self.refuses = lambda rule: False
        self._shuffle, self._barriers = shuffle, count()

    def send(self, step):
        changes = [("add", rule) for rule in step.add] + [("delete", rule) for rule in step.delete]
        self._shuffle(changes)
        barrier = next(self._barriers)
        self.inbox.extend([*changes, ("barrier", barrier)])
        return barrier

    def lookup(self, in_port, mac, ip):
        matching = [
            rule
            for rule in self.table.values()
            if rule.in_port in (ANY_PORT, in_port)
            and rule.service_ip in ("", ip)
            and (rule.eth_dst == mac or (rule.eth_dst == ANY_HOST_MAC and mac.startswith("02:")))
        ]
        return max(matching, key=lambda rule: rule.priority, default=None)


class FakeNetwork:
    """Applies changes one rule at a time, in a random order that barriers allow."""

    def __init__(self, fabric, seed=0):
        self.fabric, self.random, self.now = fabric, random.Random(seed), 0.0
        self.after_each_change = lambda: None
        self.book = Rulebook(fabric, self._apply, lambda: self.now)
        self.switches = {s.dpid: FakeSwitch(self.random.shuffle) for s in fabric.switches.values()}
        self._outcomes = []
        self.tables = Tables(self.book.all_rules(), self._outcomes.append)
        self._far_end = {}
        for cable in fabric.cables:
            self._far_end[cable.a.dpid, cable.a.number] = cable.b
            self._far_end[cable.b.dpid, cable.b.number] = cable.a
        self._node = {switch.dpid: node for node, switch in fabric.switches.items()}
        self._host = {host.name: node for node, host in fabric.hosts.items()}
        for dpid in self.switches:
            self.connect(dpid)

    def connect(self, dpid):
        self.switches[dpid].table.clear()
        self.tables.connected(dpid, self.switches[dpid])
        self._drain()

    def install(self, key, paths, service=False):
        self.book.install({key: paths}, service)

    def installed(self):
        return sorted(rule for switch in self.switches.values() for rule in switch.table.values())

    def walk(self, start, mac, ip=None):
        """Return the nodes that a frame from host `start` visits, or None if it is dropped."""
        port, path = self.fabric.hosts[start].uplink, [start]
        own_switch = start in self.fabric.switches
        for hop in range(2 * len(self.fabric.cables) + 1):
            if port.dpid is None:
                end = self._host[port.device]
                return path if end in self.fabric.switches else [*path, end]
            if hop or not own_switch:
                path.append(self._node[port.dpid])
            rule = self.switches[port.dpid].lookup(port.number, mac, ip)
            if rule is None or (rule.in_port == ANY_PORT and rule.out_port == port.number):
                return None
            port = self._far_end[port.dpid, rule.out_port]
        raise AssertionError(f"a frame for {mac} loops: {path}")

    def _apply(self, steps):
        self.tables.begin(steps, self.now + 1)
        self._drain()
        while not self._outcomes:
            self.tables.tick(self.now + 1)
            self._drain()
        if failure := self._outcomes.pop():
            raise RolledBack(failure)

    def _drain(self):
        while busy := [dpid for dpid, switch in self.switches.items() if switch.inbox]:
            dpid = self.random.choice(busy)
            switch = self.switches[dpid]
            kind, item = switch.inbox.popleft()
            if kind == "barrier":
                self.tables.confirmed(dpid, item)
            elif kind == "delete":
                switch.table.pop(item.slot, None)
            elif switch.refuses(item):
                self.tables.refused(dpid, "is full")
            else:
                switch.table[item.slot] = item
            self.after_each_change()


@st.composite
def fabrics(draw):
    """Any small graph, connected or not, as a substrate of either kind."""
    size = draw(st.integers(2, 9))
    chance = random.Random(draw(st.integers(0, 2**16)))
    density = draw(st.sampled_from([0.25, 0.5, 0.8]))
    links = [pair for pair in combinations(range(size), 2) if chance.random() < density]
    hosts = chance.sample(range(size), chance.randint(1, size // 2 + 1))
    forwarders = set(range(size)) - (set(hosts) if draw(st.booleans()) else set())
    return Fabric(range(size), links, hosts, forwarders)


def random_path(fabric, chance, start, end):
    """A path that is seldom the shortest, or None if there is none."""
    graph = nx.Graph()
    graph.add_nodes_from([start, end])
    graph.add_weighted_edges_from((u, v, chance.random() ** 4) for u, v in fabric.links)
    allowed = graph.subgraph({start, end, *fabric.forwarders})
    return nx.dijkstra_path(allowed, start, end) if nx.has_path(allowed, start, end) else None


def random_paths(fabric, chance):
    hosts = list(fabric.hosts)
    ends = [(chance.choice(hosts), chance.choice(hosts)) for _ in range(chance.randint(0, 5))]
    return [path for pair in ends if (path := random_path(fabric, chance, *pair))]
