"""When requests arrive and how long they stay."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from slicebed.model import limits
from slicebed.model.schema import Count, Positive, Record


class Timing(Record):
    """How many requests come, and when."""

    count: Annotated[Count, Field(le=limits.REQUESTS)] = 150
    arrival_rate: Annotated[Positive, Field(ge=1e-6)] = 1.0
    """Requests per unit of time."""
    arrivals: Literal["regular", "poisson", "whole"] = "poisson"
    """Equal gaps, a Poisson process, or Virne's gaps: whole numbers drawn from a Poisson law."""
    lifetime: Annotated[Positive, Field(le=1e12)] | None = None
    """The mean of an exponential lifetime. With None, requests never leave."""

    def draw_times(self, rng: np.random.Generator) -> list[tuple[float, float | None]]:
        """Return each request's arrival and lifetime."""
        gap = 1 / self.arrival_rate
        if self.arrivals == "regular":
            arrivals = np.arange(self.count) * gap
        elif self.arrivals == "poisson":
            arrivals = rng.exponential(gap, self.count).cumsum()
        else:
            arrivals = rng.poisson(gap, self.count).cumsum(dtype=np.float64)
        # Always drawn, so that the same requests come with and without departures.
        stays = rng.exponential(self.lifetime or 1.0, self.count).tolist()
        lifetimes = stays if self.lifetime else [None] * self.count
        return list(zip(arrivals.tolist(), lifetimes, strict=True))
