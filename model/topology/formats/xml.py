"""The XML formats, which their root element tells apart."""

import io
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.parsing.source import too_deep
from slicebed.model.topology.formats.graphml import read_graphml
from slicebed.model.topology.formats.sndlib import read_sndlib_xml
from slicebed.model.topology.graph import Listing, check_size

_READERS = {"graphml": read_graphml, "network": read_sndlib_xml}
_CUT_SHORT = ("no element found", "unclosed token", "partial character", "unclosed CDATA")


def parse_xml(data: bytes) -> Listing:
    """Return the nodes and links of a GraphML or SNDlib document."""
    if data[:14].lower() == b"<!doctype html":
        raise InputError("not a topology: this is a web page; download the raw file")
    check_size(data.count(b"<node "), data.count(b"<edge ") + data.count(b"<link "))
    try:
        root = _tree(data)
    except DefusedXmlException:
        raise InputError("it declares XML entities, which are refused") from None
    except (ParseError, LookupError, ValueError) as fault:  # The last two: its declared encoding.
        cause = "the file is cut short" if str(fault).startswith(_CUT_SHORT) else "not valid XML"
        raise InputError(f"{cause}: {fault}") from None
    if root.tag not in _READERS:
        raise InputError(f"not a topology: <{root.tag}> is neither GraphML nor an SNDlib network")
    return _READERS[root.tag](root)


def _tree(data: bytes) -> Element:
    """Parse a document, and drop the namespaces from its tags."""
    depth = 0
    element: Element
    for event, element in iterparse(io.BytesIO(data), events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > limits.NESTING:
            raise ParseError(too_deep())
        if event == "end":
            element.tag = element.tag.rpartition("}")[2]
    return element
