"""Making a plain graph fit for chains, which need switches, servers and one gateway."""

from collections import Counter
from dataclasses import replace

from slicebed.model.errors import InputError, suggestion
from slicebed.model.topology.graph import Site, Span, Topology, check_size


def attach_hosts(
    topology: Topology, server_bw: float, servers: int | None, gateway_at: int | str | None
) -> Topology:
    """Turn the nodes into switches, and link servers `h1…` and a gateway `gw` to them.

    The gateway goes to the node with the id or label `gateway_at`, or else to the best-linked node
    of the largest connected part. Servers go to the nodes that it reaches, best-linked first and
    round again, unless the graph marks servers itself. The gateway's link carries all of them.
    """
    degree = Counter(end for span in topology.spans for end in span[:2])
    parts = [set(part) for part in topology.components()]
    plain = all(site.role == "server" for site in topology.sites)  # As in a workload of networks.
    sites = [s._replace(role="switch") if plain or not s.role else s for s in topology.sites]
    switches = sorted((s for s in sites if s.role == "switch"), key=lambda s: -degree[s.id])
    if gateway_at is None:
        entry = next((site for site in switches if site.id in parts[0]), None)
    else:
        entry = _named(switches, str(gateway_at))
    if entry is None:
        raise InputError("chains need a switch to link the gateway to, and the graph has none")
    part = next(part for part in parts if entry.id in part)
    reached = [site for site in switches if site.id in part]
    marked = sum(site.role == "server" for site in sites)
    count = servers or (0 if marked else len(reached))
    check_size(len(sites) + count + 1, len(topology.spans) + count + 1)

    taken = {str(site.id) for site in sites}
    spans = list(topology.spans)
    for number in range(count):
        switch, name = reached[number % len(reached)], _unused(f"h{number + 1}", taken)
        sites.append(Site(name, cpu=switch.cpu, role="server"))
        spans.append(Span(switch.id, name, server_bw))
    sites.append(Site(_unused("gw", taken), role="gateway"))
    spans.append(Span(sites[-1].id, entry.id, server_bw * (count + marked)))
    return replace(topology, sites=tuple(sites), spans=tuple(spans))


def _named(sites: list[Site], name: str) -> Site:
    found = [site for site in sites if str(site.id) == name] or [
        site for site in sites if (site.label or "").casefold() == name.casefold()
    ]
    if len(found) > 1:
        ids = ", ".join(repr(site.id) for site in found[:5])
        raise InputError(f"several nodes are labelled {name!r}; give the gateway one's id: {ids}")
    if not found:
        names = [text for site in sites for text in (str(site.id), site.label) if text]
        raise InputError(f"there is no node {name!r} for the gateway.{suggestion(name, names)}")
    return found[0]


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name
