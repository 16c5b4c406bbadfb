"""Ranges to draw from, and the random streams that draw."""

import re
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from slicebed.model.schema import Amount, Count, Positive

_SEPARATOR = re.compile(r"(?<=[0-9]) ?(?:-|–|\.\.|:|to) ?(?=[0-9.])")


def _pair(value: object) -> object:
    """Accept [10, 500], "10-500" or, for a fixed value, 10."""
    ends = _SEPARATOR.split(value.strip()) if isinstance(value, str) else value
    ends = ends if isinstance(ends, list | tuple) else [ends]
    if len(ends) not in (1, 2) or (isinstance(value, str) and "," in value):
        raise ValueError("expected one plain number, or a range as LOW-HIGH or [LOW, HIGH]")
    return ends[0], ends[-1]


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"a range runs from low to high, not from {ends[0]:g} to {ends[1]:g}")
    return ends


type Range = Annotated[tuple[Amount, Amount], BeforeValidator(_pair), AfterValidator(_ordered)]
type PositiveRange = Annotated[
    tuple[Positive, Positive], BeforeValidator(_pair), AfterValidator(_ordered)
]
type CountRange = Annotated[tuple[Count, Count], BeforeValidator(_pair), AfterValidator(_ordered)]
type Probability = Annotated[Amount, Field(le=1)]
type Seed = Annotated[int, Field(ge=0)]


def stream(seed: int, purpose: Literal["capacities", "requests"]) -> np.random.Generator:
    """Return a generator of its own for each purpose, so that one seed serves a whole workload."""
    return np.random.default_rng([seed, *purpose.encode()])


def uniform(rng: np.random.Generator, ends: tuple[float, float], count: int) -> list[float]:
    """Draw `count` values from a range with both its ends: whole numbers if both ends are whole."""
    low, high = ends
    drawn = rng.random(count)
    if low % 1 == high % 1 == 0:
        values: list[float] = (low + np.floor(drawn * (high - low + 1))).tolist()
    else:
        values = (low + drawn * (high - low)).tolist()
    return values
