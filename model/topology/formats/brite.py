"""BRITE's own output: a table of nodes and a table of edges, each headed by its length."""

import re

from slicebed.model.errors import InputError
from slicebed.model.topology.formats.attributes import capacity, point
from slicebed.model.topology.graph import Listing, Site, Span, check_size

_HEADING = re.compile(r"\s*(nodes|edges)\s*:\s*\(\s*([0-9]{1,12})\s*\)", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]{1,18}")


def parse_brite(text: str) -> Listing:
    """Return the nodes and links of a BRITE file. Its bandwidths are in Mbit/s."""
    listing = Listing("BRITE")
    promised: dict[str, int] = {}
    table = None
    for line, content in enumerate(text.splitlines(), start=1):
        columns = content.partition("#")[0].split()
        if heading := _HEADING.match(content):
            table = heading[1].lower()
            promised[table] = int(heading[2])
            check_size(promised.get("nodes", 0), promised.get("edges", 0))
        elif columns and table == "nodes":
            listing.sites.append(_site(columns, line))
        elif columns and table == "edges":
            listing.spans.append(_span(columns, line))
            listing.directed |= columns[-1] == "D"
    for table, found in (("nodes", len(listing.sites)), ("edges", len(listing.spans))):
        if table not in promised:
            raise InputError(f"the file is cut short: it has no `{table.title()}: ( N )` table")
        if found < promised[table]:
            raise InputError(f"the file is cut short: it has {found} of {promised[table]} {table}")
    return listing


def _site(columns: list[str], line: int) -> Site:
    match columns:
        case [node, x, y, *_] if _NUMBER.fullmatch(node):
            return Site(int(node), position=point(x, y))
    raise InputError(f"line {line}: cut short or not a node, which starts with `ID X Y`")


def _span(columns: list[str], line: int) -> Span:
    match columns:
        # Without a column after the bandwidth, its last digits may be missing.
        case [_, u, v, _, _, bandwidth, _, *_]:
            return Span(u, v, capacity(bandwidth, f"line {line}"))
    raise InputError(
        f"line {line}: cut short or not an edge, which starts with "
        "`ID FROM TO LENGTH DELAY BANDWIDTH AS`"
    )
