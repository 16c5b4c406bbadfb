"""Requests listed by hand or in a trace, which may leave out what is plain."""

from collections.abc import Sequence
from typing import Any

from slicebed.model.errors import InputError
from slicebed.model.generate.chains import ChainType
from slicebed.model.parsing.records import unknown_word


def complete_request(request: Any, number: int, types: Sequence[ChainType]) -> Any:
    """Give a request its position as id, and a chain without `vnfs` what its `type` has."""
    if not isinstance(request, dict):
        return request
    fields = {"id": number} | request
    if not types or "vnfs" in request or "type" not in request:
        return fields
    name = str(request["type"])
    matches = [service for service in types if service.name == name] or [
        service for service in types if service.name.casefold() == name.casefold()
    ]
    if len(matches) > 1:
        raise InputError(f"{len(matches)} of the `types` have the name {name!r}")
    if not matches:
        raise InputError(unknown_word("type", name, [service.name for service in types]))
    service, (low, high) = matches[0], matches[0].rate
    fixed_rate = {"rate": low} if low == high else {}
    return service.request_fields() | fixed_rate | fields | {"type": service.name}
