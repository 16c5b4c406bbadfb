"""A topology from what users call it: a file, a TopoHub name or a generator."""

import logging
import re
from pathlib import Path

from slicebed.model.errors import InputError, suggestion
from slicebed.model.parsing.document import looks_like_json
from slicebed.model.parsing.json import parse_json
from slicebed.model.parsing.source import collector_paused, naming, read_bytes, typed_path
from slicebed.model.topology.fattree import fat_tree
from slicebed.model.topology.formats.brite import parse_brite
from slicebed.model.topology.formats.gml import parse_gml
from slicebed.model.topology.formats.nodelink import read_node_link
from slicebed.model.topology.formats.sndlib import parse_sndlib_native
from slicebed.model.topology.formats.xml import parse_xml
from slicebed.model.topology.graph import Listing, Topology, merge
from slicebed.model.topology.hub import topohub_file
from slicebed.model.topology.waxman import waxman

_log = logging.getLogger(__name__)
_USAGE = {
    "fattree": "fattree:K or fattree:K:SERVERS",
    "waxman": "waxman:NODES or waxman:NODES:LINKS",
    "topohub": "topohub:GROUP/NAME",
}
_SIZES = re.compile(r"([0-9]{1,9})(?:\s*:\s*([0-9]{1,9}))?")
_TEXT_FORMATS = [
    (r"^[ \t]*graph\s*\[", parse_gml),
    (r"^[ \t]*(topology|nodes)[ \t]*:[ \t]*\(", parse_brite),
    (r"^[ \t]*(\?SNDlib|nodes[ \t]*\()", parse_sndlib_native),
    (r"\bgraph\s*\[", parse_gml),
]


def load_topology(source: Path | str, seed: int = 0, folder: Path = Path()) -> Topology:
    """Return the topology that `source` names. `seed` draws a Waxman graph.

    `source` is "fattree:K[:SERVERS]", "waxman:NODES[:LINKS]", "topohub:GROUP/NAME" or the path,
    from `folder`, of a GML, GraphML, SNDlib, BRITE or node-link JSON file.
    """
    typed, colon, argument = str(source).partition(":")
    scheme, path = re.sub(r"[\s_-]", "", typed.lower()), typed_path(source, folder)
    if colon and scheme in _USAGE:
        with naming(source):
            return _built_in(scheme, argument.strip(), seed)
    with naming(path), collector_paused():
        try:
            data = read_bytes(path)
        except InputError as error:
            hint = suggestion(typed, _USAGE) if colon or typed in _USAGE else ""
            usage = f" Write {', '.join(_USAGE.values())}, or a file's path." if hint else ""
            raise InputError(f"{error}.{usage}" if usage else str(error)) from None
        return merge(Path(path.name.removesuffix(".gz")).stem, _parse(data, path))


def _built_in(scheme: str, argument: str, seed: int) -> Topology:
    if scheme == "topohub":
        return load_topology(topohub_file(argument))
    sizes = _SIZES.fullmatch(argument)
    if sizes is None:
        raise InputError(f"write it as {_USAGE[scheme]}")
    first, second = int(sizes[1]), int(sizes[2]) if sizes[2] else None
    return fat_tree(first, second) if scheme == "fattree" else waxman(first, second, seed=seed)


def _parse(data: bytes, path: Path) -> Listing:
    """Parse a file by its content, since endings such as .xml and .txt say little."""
    if looks_like_json(data):
        document = parse_json(data)
        inner = document.get("substrate", document) if isinstance(document, dict) else document
        return read_node_link(inner)
    if re.match(rb"[^!-~]*+<", data):
        return parse_xml(data.lstrip())
    # Only labels hold other than ASCII, and a letter in an old encoding should not cost the graph.
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    for signature, parse in _TEXT_FORMATS:
        if re.search(signature, text, re.IGNORECASE | re.MULTILINE):
            if (at := text.find("\ufffd")) >= 0:
                line = text.count("\n", 0, at) + 1
                cause = "not UTF-8, so some letters of names are lost; save the file as UTF-8"
                _log.warning("%s: line %d: %s", path, line, cause)
            return parse(text)
    if path.suffix.lower() == ".json":
        parse_json(data)  # Its message says what stands before the first brace.
    raise InputError(
        "not a topology: expected GML, GraphML, SNDlib, BRITE or node-link JSON, as UTF-8 text"
    )
