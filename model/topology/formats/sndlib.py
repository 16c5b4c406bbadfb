"""SNDlib networks, in XML and in the native format.

Only pre-installed capacity counts as a link's capacity. Its modules are what a planner may buy.
A link is often listed once for each direction, so listings are directed.
"""

import re
from xml.etree.ElementTree import Element

from slicebed.model.errors import InputError
from slicebed.model.topology.formats.attributes import capacity, point, site_from, span_from
from slicebed.model.topology.graph import Listing, Site, Span, check_size

_UNITS_PER_MBPS = {"BITSPERSEC": 1e6, "BITPERSEC": 1e6, "KBITPERSEC": 1e3, "GBITPERSEC": 1e-3}
_TOKEN = re.compile(r"[()]|[^\s()]+")
_DEMANDS_ONLY = "not a topology: it lists demands and no links, as SNDlib's traffic matrices do"

_Row = tuple[int, list[str]]
"""A line's number and its tokens."""


def read_sndlib_xml(root: Element) -> Listing:
    """Return the nodes and links under a <network> element."""
    unit = root.findtext("meta/unit", "")
    listing = Listing("SNDlib XML", directed=True)
    for node in root.iterfind("networkStructure/nodes/node"):
        place = {axis: node.findtext(f"coordinates/{axis}") for axis in "xy"}
        listing.sites.append(site_from(node.get("id"), place))
    for link in root.iterfind("networkStructure/links/link"):
        source, target = (link.findtext(end, "").strip() for end in ("source", "target"))
        u, v, _ = span_from(source, target, {})
        installed = link.findtext("preInstalledModule/capacity", "0")
        listing.spans.append(Span(u, v, _mbps(installed, unit, f"link {link.get('id')!r}")))
    if root.find("demands/demand") is not None and not listing.spans:
        raise InputError(_DEMANDS_ONLY)
    return listing


def parse_sndlib_native(text: str) -> Listing:
    """Return the nodes and links of a file in SNDlib's native format."""
    sections = _sections(text)
    for name in ("NODES", "LINKS"):
        if name not in sections:
            raise InputError(f"it has no {name} section: it is cut short, or not a network")
    check_size(len(sections["NODES"]), len(sections["LINKS"]))
    if sections.get("DEMANDS") and not sections["LINKS"]:
        raise InputError(_DEMANDS_ONLY)
    meta = [tokens for _, tokens in sections.get("META", [])]
    unit = next((tokens[-1] for tokens in meta if tokens[0] == "unit"), "")
    listing = Listing("SNDlib native", directed=True)
    for line, tokens in sections["NODES"]:
        match tokens:
            case [name] | [name, "(", ")"]:
                listing.sites.append(Site(name))
            case [name, "(", x, y, ")", *_]:
                listing.sites.append(Site(name, position=point(x, y)))
            case _:
                raise InputError(f"line {line}: expected a node, as `NAME ( X Y )`")
    for line, tokens in sections["LINKS"]:
        match tokens:
            case [_, "(", u, v, ")"] | [_, "(", u, v, ")", "(", *_]:
                listing.spans.append(Span(u, v))
            case [_, "(", u, v, ")", installed, *_]:
                listing.spans.append(Span(u, v, _mbps(installed, unit, f"line {line}")))
            case _:
                raise InputError(f"line {line}: expected a link, as `NAME ( FROM TO ) CAPACITY …`")
    return listing


def _mbps(installed: str, unit: str, place: str) -> float | None:
    return capacity(installed, place) / _UNITS_PER_MBPS.get(unit.strip().upper(), 1) or None


def _sections(text: str) -> dict[str, list[_Row]]:
    """Group the lines by the `NAME (` … `)` around them."""
    sections: dict[str, list[_Row]] = {}
    name, depth = "", 0
    for line, content in enumerate(text.splitlines(), start=1):
        tokens = _TOKEN.findall(content.partition("#")[0])
        if not tokens or tokens[0].startswith("?"):
            continue
        if depth == 0:
            if tokens[1:] not in (["("], ["(", ")"]):
                raise InputError(f"line {line}: expected a section, such as `NODES (`")
            name = tokens[0].upper()
            sections.setdefault(name, [])
        elif tokens != [")"]:
            sections[name].append((line, tokens))
        depth += tokens.count("(") - tokens.count(")")
        if depth < 0:
            raise InputError(f"line {line}: a `)` closes nothing")
    if depth:
        raise InputError(f"the file is cut short: its {name} section is never closed")
    return sections
