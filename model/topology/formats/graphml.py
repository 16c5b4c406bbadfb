"""GraphML, as the Topology Zoo, networkx and yEd write it."""

from xml.etree.ElementTree import Element

from slicebed.model.errors import InputError
from slicebed.model.topology.formats.attributes import site_from, span_from
from slicebed.model.topology.graph import Listing


def read_graphml(root: Element) -> Listing:
    """Return the nodes and links under a <graphml> element."""
    graphs = root.findall("graph")
    if len(graphs) != 1:
        raise InputError(f"a GraphML file needs one <graph>, and this has {len(graphs)}")
    names = {key.get("id"): key.get("attr.name", "") for key in root.findall("key")}
    node_defaults, edge_defaults = _defaults(root, "node"), _defaults(root, "edge")

    def attributes(element: Element, defaults: dict[str, str]) -> dict[str, str]:
        found = dict(defaults)
        for data in element.findall("data"):
            key = data.get("key", "")
            found[names.get(key) or key] = (data.text or "").strip()
            # yEd keeps a node's label and place among its graphics.
            for label in data.iter("NodeLabel"):
                found.setdefault("label", (label.text or "").strip())
            for geometry in data.iter("Geometry"):
                found = geometry.attrib | found
        return found

    listing = Listing("GraphML", directed=graphs[0].get("edgedefault") == "directed")
    for node in graphs[0].iter("node"):
        listing.sites.append(site_from(node.get("id"), attributes(node, node_defaults)))
    for edge in graphs[0].iter("edge"):
        ends = edge.get("source"), edge.get("target")
        listing.spans.append(span_from(*ends, attributes(edge, edge_defaults)))
    return listing


def _defaults(root: Element, kind: str) -> dict[str, str]:
    return {
        key.get("attr.name", ""): default.strip()
        for key in root.findall("key")
        if key.get("for", "all") in (kind, "all") and (default := key.findtext("default"))
    }
