"""What all checked records share: the base class, and the types of ids and numbers."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from slicebed.model import limits
from slicebed.model.errors import suggestion

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Kind: TypeAlias = Literal["chains", "networks"]


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


def _id(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError(f"an id is a whole number or a string, not {value!r:.40}")
    if isinstance(value, str) and not 0 < len(value) <= limits.NAME_LENGTH:
        raise ValueError(f"an id has 1 to {limits.NAME_LENGTH:,} characters")
    return value


Id: TypeAlias = Annotated[int | str, BeforeValidator(_id)]
Name: TypeAlias = Annotated[str, Field(max_length=limits.NAME_LENGTH)]
Real: TypeAlias = Annotated[
    float, Field(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE), BeforeValidator(_number)
]
Amount: TypeAlias = Annotated[float, Field(ge=0, le=limits.MAGNITUDE), BeforeValidator(_number)]
Positive: TypeAlias = Annotated[float, Field(gt=0, le=limits.MAGNITUDE), BeforeValidator(_number)]
Share: TypeAlias = Annotated[float, Field(gt=0, le=1), BeforeValidator(_number)]
Count: TypeAlias = Annotated[int, Field(gt=0, le=int(limits.MAGNITUDE)), BeforeValidator(_number)]


class Record(BaseModel):
    """An immutable record that checks its own values and refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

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
