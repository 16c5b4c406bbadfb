"""What all checked records share: the base class, and the types of ids and numbers."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from slicebed.model import limits
from slicebed.model.errors import suggestion

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]
type Role = Literal["server", "switch", "gateway"]
type Kind = Literal["chains", "networks"]

type Many[Entry] = Annotated[tuple[Entry, ...], Field(fail_fast=True)]
"""A list that is checked no further than its first wrong entry."""


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


def _whole(value: object) -> object:
    if isinstance(value, str):  # Spreadsheets write 4000 as 4.00E+03, which is whole too.
        with suppress(ValueError):
            return float(value) if "e" in value.lower() else value
    return _number(value)


def plain_id(value: object) -> int | str:
    """Return an id as a whole number or a string. Programs that know only floats write 7 as 7.0."""
    if type(value) is int:
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, str):
        raise ValueError(f"an id is a whole number or a string, not {value!r:.40}")
    if not 0 < len(value) <= limits.NAME_LENGTH:
        raise ValueError(f"an id has 1 to {limits.NAME_LENGTH:,} characters")
    return value


def _within_a_packet(bits: int) -> int:
    if bits > 8 * limits.PACKET_BYTES:
        raise ValueError(
            f"a packet of {bits:,} bits is larger than the limit of {8 * limits.PACKET_BYTES:,} "
            f"bits ({limits.PACKET_BYTES:,} bytes)"
        )
    return bits


def _in_per_cent(percentile: float) -> float:
    if percentile < 1:
        raise ValueError(
            f"a percentile is in per cent: write {100 * percentile:g}, not {percentile}"
        )
    return percentile


type Id = Annotated[int | str, BeforeValidator(plain_id)]
type Name = Annotated[str, Field(max_length=limits.NAME_LENGTH)]
type Real = Annotated[
    float, Field(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE), BeforeValidator(_number)
]
type Amount = Annotated[float, Field(ge=0, le=limits.MAGNITUDE), BeforeValidator(_number)]
type Positive = Annotated[float, Field(gt=0, le=limits.MAGNITUDE), BeforeValidator(_number)]
type Share = Annotated[float, Field(gt=0, le=1), BeforeValidator(_number)]
type Count = Annotated[int, Field(gt=0, le=int(limits.MAGNITUDE)), BeforeValidator(_whole)]
type PacketBits = Annotated[Count, AfterValidator(_within_a_packet)]
type Percentile = Annotated[
    float, Field(gt=0, lt=100), BeforeValidator(_number), AfterValidator(_in_per_cent)
]


class Record(BaseModel):
    """An immutable record that checks its own values and refuses unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_max_length=limits.TEXT_LENGTH,  # With a limit, pydantic also refuses lone surrogates.
        defer_build=True,
    )

    def replace(self, **changes: Any) -> Self:
        """Return a checked copy with `changes`. Unlike `model_copy`, it keeps no cached value."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**fields | changes)


def absent(value: object) -> bool:
    """Whether an optional field is left out of a written file."""
    return value is None or value == ()


def positions(ids: Iterable[Id], what: str) -> dict[Id, int]:
    """Map each id to its position. 1 and "1" count as the same id, as they do in a CSV file."""
    found: dict[Id, int] = {}
    spelt = set()
    for position, each in enumerate(ids):
        if str(each) in spelt:
            raise ValueError(f"two {what}s have the id {each!r}")
        spelt.add(str(each))
        found[each] = position
    return found


def id_suggestion(name: Id, ids: Iterable[Id]) -> str:
    """Return " Did you mean …?" with the nearest id, which may differ by its quotes alone."""
    by_spelling = {str(each): each for each in ids}
    if str(name) in by_spelling:
        return f" Did you mean {by_spelling[str(name)]!r}? A number and its text are different ids."
    return suggestion(str(name), by_spelling)


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Return a read-only view of `array`."""
    view = array.view()
    view.flags.writeable = False
    return view
