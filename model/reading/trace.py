"""Requests from a CSV trace, one to a row."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.generate.chains import ChainType
from slicebed.model.parsing.document import NEVER
from slicebed.model.parsing.records import checked
from slicebed.model.parsing.source import naming, read_bytes
from slicebed.model.parsing.table import parse_table
from slicebed.model.reading.listed import complete_request
from slicebed.model.requests import ChainRequest, NetworkRequest, Request
from slicebed.model.schema import Kind

_NUMBERS = ["rate", "packet_bits", "deadline", "percentile", "priority"]
_TIMES = ["arrival", "lifetime"]
_COLUMNS = {
    "chains": ["id", *_TIMES, "type", *_NUMBERS],
    "networks": ["id", *_TIMES, "cpu", "links"],
}
_NEEDED = {"chains": "type", "networks": "cpu"}
_WHOLE = re.compile(r"0|[1-9][0-9]{0,17}")
_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9}):(.+)")


def read_trace(path: Path, kind: Kind, types: Sequence[ChainType]) -> list[Request]:
    """Return the requests in a CSV file. Without an `arrival` column, row n arrives at time n."""
    requests: list[Request] = []
    with naming(path):
        rows = parse_table(read_bytes(path), _COLUMNS[kind], {*_TIMES, *_NUMBERS}, limits.REQUESTS)
        filled = [key for key in ("id", "arrival") if any(key in row.cells for row in rows)]
        for number, row in enumerate(rows):
            with naming(f"line {row.line}"):
                for column in (_NEEDED[kind], *filled):
                    if column not in row.cells:
                        raise InputError(
                            f"{column!r} is missing; each row under the header is one request"
                        )
                fields = complete_request(_fields(row.cells, number), number, types)
                if kind == "chains":
                    requests.append(checked(ChainRequest, fields))
                else:
                    requests.append(checked(NetworkRequest, fields))
    return requests


def _fields(cells: dict[str, str], number: int) -> dict[str, Any]:
    fields: dict[str, Any] = {"arrival": number, **cells}
    if _WHOLE.fullmatch(cells.get("id", "")):
        fields["id"] = int(cells["id"])
    if cells.get("lifetime", "").lower() in NEVER:
        fields["lifetime"] = None
    if "cpu" in cells:
        demands = fields.pop("cpu").split()
        fields["nodes"] = [{"id": node, "cpu": cpu} for node, cpu in enumerate(demands)]
        fields["links"] = [_link(word) for word in cells.get("links", "").split()]
    return fields


def _link(word: str) -> dict[str, Any]:
    match = _LINK.fullmatch(word)
    if match is None:
        raise InputError(f"links: expected FROM-TO:BANDWIDTH, such as 0-1:5, not {word!r:.40}")
    return {"u": int(match[1]), "v": int(match[2]), "bw": match[3]}
