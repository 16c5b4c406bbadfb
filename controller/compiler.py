"""From paths to flow rules, and from one set of rules to the next without losing a packet."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from slicebed.controller.addresses import tag_mac
from slicebed.controller.fabric import Fabric
from slicebed.controller.rules import NO_PORT, Rule, Slot, Step
from slicebed.model.errors import InvalidPlacement


def compile_leg(fabric: Fabric, path: Sequence[int], tag: int) -> list[Rule]:
    """Return the rules, in hop order, that carry frames with `tag` from host to host along `path`.

    A leg of a chain and a virtual link are the same thing here. A path of one node needs no rule.
    """
    _check_path(fabric, path)
    if len(path) == 1:
        return []
    mac, last = tag_mac(tag), len(path) - 1
    rules = []
    for hop, node in enumerate(path):
        if node in fabric.switches:
            enters = fabric.port(node, path[hop - 1]) if hop > 0 else fabric.hosts[node].uplink
            leaves = fabric.port(node, path[hop + 1]) if hop < last else fabric.hosts[node].uplink
            rules.append(Rule(fabric.switches[node].dpid, enters.number, mac, leaves.number))
    return rules


def compile_service(fabric: Fabric, last_hop: Rule, end: int, address: str) -> Rule:
    """Return the rule that hands packets for `address` to host `end`, as if they came from there.

    A program on the gateway that talks to `address` thus talks to the gateway itself, and both
    directions pass through the chain.
    """
    host = fabric.hosts[end]
    return last_hop._replace(service_ip=address, host_ip=host.ip, host_mac=host.mac)


def compile_anchors(fabric: Fabric) -> list[Rule]:
    """Return a rule for each switch that drops tag 0, which no slice gets.

    Open vSwitch 3.1 leaks about 450 bytes whenever the last rule with a given set of match fields
    leaves a table. These rules match the same fields as those of slices, and never leave.
    """
    return [Rule(switch.dpid, 1, tag_mac(0), NO_PORT) for switch in fabric.switches.values()]


def plan_changes(present: Mapping[Slot, Rule], legs: Iterable[Sequence[Rule]]) -> list[Step]:
    """Return the steps that bring in the rules of `legs` while the `present` ones carry traffic.

    Rules in free slots go first: no packet reaches them yet. Rules that replace another then go
    one step at a time, from the end of each leg backwards, so that a packet which takes a new rule
    finds only new rules ahead of it.
    """
    rounds: list[list[Rule]] = [[]]
    for leg in legs:
        replaced = 0
        for rule in reversed(leg):
            if rule.slot not in present:
                rounds[0].append(rule)
            elif present[rule.slot] != rule:
                replaced += 1
                if replaced == len(rounds):
                    rounds.append([])
                rounds[replaced].append(rule)
    return [Step(add=rules) for rules in rounds if rules]


def _check_path(fabric: Fabric, path: Sequence[int]) -> None:
    hops = list(zip(path, path[1:]))
    if not path or path[0] not in fabric.hosts or path[-1] not in fabric.hosts:
        fault = "does not lead from a host to a host"
    elif not all(fabric.linked(*hop) for hop in hops):
        fault = "takes a link that does not exist"
    elif len(set(hops)) < len(hops):
        fault = "takes a link twice in the same direction"
    elif not fabric.forwarders.issuperset(path[1:-1]):
        fault = "crosses a node that does not forward"
    else:
        return
    raise InvalidPlacement(f"the path {[fabric.ids[node] for node in path]} {fault}")
