"""JSON, without repeated keys, unbounded nesting or endless lists."""

import json
from collections import Counter
from typing import Any

import numpy as np

from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.parsing.source import too_deep

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_DEPTH_STEP = np.zeros(256, dtype=np.int8)
_DEPTH_STEP[list(b"[{")], _DEPTH_STEP[list(b"]}")] = 1, -1


def parse_json(data: bytes) -> Any:
    """Return the value of a JSON document."""
    left_open = _check_shape(data)
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place, rest = f"line {error.lineno}, column {error.colno}", error.doc[error.pos :]
        if error.msg.startswith("Unterminated") or (left_open and not {"}", "]"} & set(rest)):
            raise InputError(f"{place}: the file is cut short") from None
        raise InputError(f"{place}: not valid JSON: {_cause(error, rest)}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start}: not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise InputError(too_deep()) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("it holds a number of thousands of digits") from None


def _cause(error: json.JSONDecodeError, rest: str) -> str:
    if rest.startswith(("//", "/*", "#")):
        return "it allows no comments"
    if error.msg.startswith("Illegal trailing comma"):
        return "remove the comma before the closing bracket"
    return f"{error.msg.removesuffix(' at').lower()}, at {rest[:20]!r}"


def _check_shape(data: bytes) -> int:
    """Check the limits on the punctuation alone, and return how many brackets are left open."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    marks = np.frombuffer(structure, dtype=np.uint8)
    marks = marks[~np.logical_xor.accumulate(marks == ord('"'))]
    # 16 bits are enough: the limit is passed long before they wrap.
    depth = np.cumsum(_DEPTH_STEP[marks], dtype=np.int16)
    if depth.max(initial=0) > limits.NESTING:
        raise InputError(too_deep())
    for level in (1, 2, 3):  # Those at which requests, nodes and links are listed.
        commas_and_openings = marks[depth == level].tobytes().translate(None, b'"]}')
        if b"," * limits.LIST_LENGTH in commas_and_openings:
            raise InputError(
                f"it lists more requests, nodes or links than the limit of {limits.LIST_LENGTH:,}"
            )
    return int(depth[-1]) if depth.size else 0


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        owner = f"the object with id {mapping['id']!r:.40}" if "id" in mapping else "one object"
        raise InputError(f"the key {key!r} appears twice in {owner}")
    return mapping
