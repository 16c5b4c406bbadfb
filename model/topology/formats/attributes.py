"""What the attributes of a node or link mean, in the formats that let their authors name them."""

import math
from collections.abc import Mapping
from typing import Any, get_args

from slicebed.model.errors import InputError
from slicebed.model.schema import Role, plain_id
from slicebed.model.topology.formats.speeds import mbps_in
from slicebed.model.topology.graph import Site, Span

_COORDINATE_KEYS = [("longitude", "latitude"), ("lon", "lat"), ("x", "y")]
_ROLES: dict[str, Role] = {role: role for role in get_args(Role.__value__)}
_BANDWIDTH_KEYS = ["bw", "bandwidth", "capacity"]
_SPEED_LABEL_KEYS = ["linklabel", "linktype"]


def capacity(value: object, place: str) -> float:
    """Return a capacity given as a number or as its digits."""
    number = _finite(value)
    if number is None or number < 0:
        raise InputError(f"{place}: a capacity is a finite number of 0 or more, not {value!r:.40}")
    return number


def point(x: object, y: object) -> tuple[float, float] | None:
    """Return a position, or None unless both coordinates are finite numbers."""
    east, north = _finite(x), _finite(y)
    return None if east is None or north is None else (east, north)


def site_from(node: object, attributes: Mapping[str, Any]) -> Site:
    """Read a node's label, position, role and capacities from its attributes."""
    known = _by_lower_key(attributes)
    label = known.get("label", known.get("name"))
    role = _ROLES.get(str(known.get("role")).strip().lower())

    def stated(key: str) -> float | None:
        return capacity(known[key], f"node {node!r}") if key in known else None

    return Site(
        id=_node_id(node, "a node has no id"),
        label=None if label is None else str(label),
        position=_position(known),
        cpu=stated("cpu"),
        role=role,
        bw=stated("bw") if role == "server" else None,
        watts=stated("watts") if role == "server" else None,
    )


def span_from(source: object, target: object, attributes: Mapping[str, Any]) -> Span:
    """Read a link's capacity from its attributes, if they state one."""
    u, v = _node_id(source, "a link has no source"), _node_id(target, "a link has no target")
    return Span(u, v, _bandwidth(_by_lower_key(attributes), f"link {u!r} to {v!r}"))


def _by_lower_key(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in attributes.items() if value not in (None, "")}


def _node_id(value: object, missing: str) -> int | str:
    if value is None or value == "":
        raise InputError(missing)
    try:
        # networkx writes the ids of a grid as lists, and those of a float index as fractions.
        return plain_id(str(value) if isinstance(value, list) or _is_fraction(value) else value)
    except ValueError as fault:
        raise InputError(str(fault)) from None


def _is_fraction(value: object) -> bool:
    return isinstance(value, float) and value % 1 > 0


def _finite(value: Any) -> float | None:
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        return None
    return number if math.isfinite(number) else None


def _position(known: Mapping[str, Any]) -> tuple[float, float] | None:
    for x, y in _COORDINATE_KEYS:
        if x in known and y in known:
            return point(known[x], known[y])
    match known:
        case {"pos": [x, y, *_]} | {"graphics": {"x": x, "y": y}}:
            return point(x, y)
    return None


def _bandwidth(known: Mapping[str, Any], place: str) -> float | None:
    for key in _BANDWIDTH_KEYS:
        if key in known:
            value = known[key]
            with_unit = mbps_in(value) if isinstance(value, str) and value[0] != "-" else None
            return with_unit or capacity(value, place)
    if "linkspeedraw" in known:
        return capacity(known["linkspeedraw"], place) / 1e6 or None
    # A label such as "< 2.5 Gbps" is the last word: the link's type does not make it exact.
    label = next((known[key] for key in _SPEED_LABEL_KEYS if key in known), "")
    return mbps_in(str(label)) or None
