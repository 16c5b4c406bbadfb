"""A JSON or YAML file as people type it."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from slicebed.model.errors import InputError
from slicebed.model.parsing.json import parse_json
from slicebed.model.parsing.source import read_bytes
lazy from slicebed.model.parsing.yaml import parse_yaml  # PyYAML takes 20 ms to import.

_KEYWORDS = {"kind", "role", "preset", "arrivals", "connect"}
"""Keys whose values are fixed words, in any letter case."""
_TEXTS = {"name", "type", "label", "description"}
"""Keys whose values are text, even when they look like a number."""
NEVER = {"", "none", "null", "never", "forever"}


def read_document(path: Path) -> dict[str, Any]:
    """Return the mapping in a file, with its keys in lower case and joined by underscores."""
    data = read_bytes(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".json" or (suffix not in (".yaml", ".yml") and looks_like_json(data)):
        document = parse_json(data)
    else:
        document = parse_yaml(data)
    if not isinstance(document, dict):
        raise InputError(
            f"not a workload or a result: expected keys with their values, not {document!r:.40}"
        )
    return _tidy_mapping(document)


def looks_like_json(data: bytes) -> bool:
    """Whether the first visible character opens an object or a list."""
    return re.match(rb"[^!-~]*+[{\[]", data) is not None


@lru_cache(maxsize=1024)
def tidy_key(key: str) -> str:
    """Return "packet_bits" for "Packet bits", "packet-bits" and the like."""
    return re.sub(r"[\s_-]+", "_", key.strip().lower())


def _tidy_mapping(mapping: dict[str, Any]) -> dict[str, Any]:
    tidied = {}
    for typed, value in mapping.items():
        key, kind = tidy_key(typed), type(value)
        if key in tidied:
            raise InputError(f"the key {key!r} appears twice, once as {typed!r}")
        if kind is dict:
            value = _tidy_mapping(value)
        elif kind is list:
            value = [_tidy_mapping(item) if type(item) is dict else item for item in value]
        elif kind is not str:
            value = str(value) if key in _TEXTS and value is not None else value
        elif key in _KEYWORDS:
            value = value.strip().lower()
        elif key == "lifetime" and value.strip().lower() in NEVER:
            value = None
        tidied[key] = value
    return tidied
