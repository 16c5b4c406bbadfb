"""Node-link JSON, as networkx, TopoHub and D3 write it, and the substrate of a workload."""

from typing import Any

from slicebed.model.errors import InputError
from slicebed.model.topology.formats.attributes import site_from, span_from
from slicebed.model.topology.graph import Listing, check_size


def read_node_link(document: object) -> Listing:
    """Return the nodes and links of a parsed JSON document."""
    keys = document if isinstance(document, dict) else {}
    nodes, links = keys.get("nodes"), keys.get("links", keys.get("edges"))
    if not (isinstance(nodes, list) and isinstance(links, list)):
        raise InputError('not a topology: node-link JSON lists "nodes", and "links" or "edges"')
    check_size(len(nodes), len(links))
    if not all(isinstance(record, dict) for record in nodes + links):
        raise InputError("each node and each link must be an object, in braces")
    sites = [
        site_from(node.get("id", node.get("name", index)), node) for index, node in enumerate(nodes)
    ]
    # D3 and networkx 1 give a link's ends as positions in the list of nodes.
    spellings = {str(site.id) for site in sites}
    named = not any(spelling.isdecimal() for spelling in spellings)

    def end(value: Any) -> object:
        by_position = named and type(value) is int and 0 <= value < len(sites)
        return sites[value].id if by_position else value

    spans = [
        span_from(
            end(link.get("source", link.get("u"))), end(link.get("target", link.get("v"))), link
        )
        for link in links
    ]
    return Listing("node-link JSON", sites, spans, directed=keys.get("directed") is True)
