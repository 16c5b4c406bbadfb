"""JSON, without repeated keys or unbounded nesting."""

import json
from collections import Counter
from typing import Any

import numpy as np

from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.parsing.source import too_deep

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_STEP = np.zeros(256, dtype=np.int8)
_DEPTH_STEP[list(b"[{")], _DEPTH_STEP[list(b"]}")] = 1, -1


def parse_json(data: bytes) -> Any:
    """Return the value of a JSON document."""
    deepest, left_open = _depths(data)
    if deepest > limits.NESTING:
        raise InputError(too_deep())
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place, rest = f"line {error.lineno}, column {error.colno}", error.doc[error.pos :]
        if error.msg.startswith("Unterminated") or (left_open and not {"}", "]"} & set(rest)):
            raise InputError(f"{place}: the file is cut short") from None
        cause = error.msg.removesuffix(" at").lower()
        raise InputError(f"{place}: not valid JSON: {cause}, at {rest[:20]!r}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start}: not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise InputError(too_deep()) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("it holds a number of thousands of digits") from None


def _depths(data: bytes) -> tuple[int, int]:
    """Return how deep the brackets outside strings go, and how many stay open at the end."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    marks = np.frombuffer(structure, dtype=np.uint8)
    in_string = np.logical_xor.accumulate(marks == ord('"'))
    # 16 bits are enough: the limit is passed long before they wrap.
    depth = np.cumsum(_DEPTH_STEP[marks[~in_string]], dtype=np.int16)
    return (int(depth.max()), int(depth[-1])) if depth.size else (0, 0)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        owner = f"the object with id {mapping['id']!r:.40}" if "id" in mapping else "one object"
        raise InputError(f"the key {key!r} appears twice in {owner}")
    return mapping
