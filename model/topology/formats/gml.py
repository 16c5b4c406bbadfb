"""GML, as the Topology Zoo, networkx, igraph and yEd write it."""

import html
import re
from typing import Any

from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.parsing.source import too_deep
from slicebed.model.topology.formats.attributes import site_from, span_from
from slicebed.model.topology.graph import Listing, check_size

Block = dict[str, Any]
"""The keys between two brackets. A key that repeats holds the list of its values."""

_ENTRY = re.compile(
    r"""(?: \s++ | \#[^\n]*+ )*+
    (?: (?P<key>[^\W\d][\w.-]*+) \s*+
        (?: (?P<open>\[) | "(?P<text>[^"]*+)" | (?P<word>[^\s\[\]"]++) )
      | (?P<close>\]) | (?P<end>\Z) | (?P<stray>.) )""",
    re.VERBOSE,
)
_NODE_AND_EDGE = re.compile(r"node(?=\s*\[)"), re.compile(r"edge(?=\s*\[)")
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_ENTITY = re.compile(r"&#?\w{1,32};")


def parse_gml(text: str) -> Listing:
    """Return the nodes and links of a GML document."""
    check_size(*(len(opening.findall(text)) for opening in _NODE_AND_EDGE))
    graphs = _blocks(_parse(text), "graph")
    if len(graphs) != 1:
        raise InputError(f"a GML file needs one `graph [ … ]`, and this has {len(graphs)}")
    nodes, edges = _blocks(graphs[0], "node"), _blocks(graphs[0], "edge")
    return Listing(
        "GML",
        [site_from(node.get("id"), node) for node in nodes],
        [span_from(edge.get("source"), edge.get("target"), edge) for edge in edges],
        directed=graphs[0].get("directed") == 1,
    )


def _blocks(parent: Block, key: str) -> list[Block]:
    found = parent.get(key, [])
    blocks = found if isinstance(found, list) else [found]
    if not all(isinstance(block, dict) for block in blocks):
        raise InputError(f"`{key}` must be followed by `[ … ]`")
    return blocks


def _parse(text: str) -> Block:
    """Parse the keys and values of a document. Numbers that are not whole stay text."""

    def fault(entry: re.Match[str], cause: str) -> InputError:
        line = text.count("\n", 0, entry.end()) + 1
        return InputError(f"line {line}: {cause}")

    open_blocks: list[Block] = [{}]
    for entry in _ENTRY.finditer(text):
        match entry.lastgroup:
            case "word":
                word = entry["word"]
                _add(open_blocks[-1], entry["key"], int(word) if _INTEGER.fullmatch(word) else word)
            case "text":
                plain = _ENTITY.sub(lambda entity: html.unescape(entity[0]), entry["text"])
                _add(open_blocks[-1], entry["key"], plain)
            case "open":
                if len(open_blocks) > limits.NESTING:
                    raise fault(entry, too_deep())
                block: Block = {}
                _add(open_blocks[-1], entry["key"], block)
                open_blocks.append(block)
            case "close" if len(open_blocks) > 1:
                open_blocks.pop()
            case "end" if len(open_blocks) == 1:
                break
            case _ if text.find("]", entry.end() - 1) < 0 or entry.lastgroup == "end":
                raise fault(entry, "the file is cut short: it ends before a `]`")
            case _:
                found = text[entry.end() - 1 : entry.end() + 30].partition("\n")[0]
                raise fault(entry, f"expected a GML key and its value, found {found!r}")
    return open_blocks[0]


def _add(block: Block, key: str, value: object) -> None:
    key = key.lower()
    if key not in block:
        block[key] = value
    elif isinstance(block[key], list):
        block[key].append(value)
    else:
        block[key] = [block[key], value]
