"""Means with 95 % confidence intervals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """The mean of `count` independent runs, and the half-width of its Student's t interval.

    One run gives no interval: its `margin` is NaN. So is the `mean` of no runs.
    """

    mean: float
    margin: float
    count: int

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin

    @property
    def sign(self) -> int:
        """1 if the whole interval lies above zero, -1 if below, and otherwise 0."""
        return int(self.low > 0) - int(self.high < 0)

    def __format__(self, spec: str) -> str:
        """Write "mean ± margin", as in `f"{estimate:.3f}"` or `f"{estimate:+.1%}"`."""
        spec = spec or ".4g"
        if not self.count:
            return "–"
        if self.count == 1:
            return format(self.mean, spec)
        return f"{self.mean:{spec}} ± {self.margin:{spec.removeprefix('+')}}"

    def __str__(self) -> str:
        return format(self)


def estimate(values: Iterable[float]) -> Estimate:
    """Estimate the mean from one value for each independent run."""
    sample = np.fromiter(values, float)
    count = len(sample)
    if count < 2:
        return Estimate(float(sample[0]) if count else math.nan, math.nan, count)
    quantile = stdtrit(count - 1, (1 + CONFIDENCE) / 2)
    margin = quantile * sample.std(ddof=1) / math.sqrt(count)
    return Estimate(float(sample.mean()), float(margin), count)
