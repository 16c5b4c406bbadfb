"""Every hyperparameter of A3C. Set one as `slicebed train inds@KEY=VALUE`."""

from typing import Annotated

from pydantic import Field

from slicebed.model.schema import Amount, Count, Positive, Record, Share


class A3cSettings(Record):
    updates: Count = 2_000
    """Gradient steps in all, unless the job is bounded by minutes."""
    workers: Annotated[Count, Field(le=64)] = 4
    """Processes that play and compute gradients."""
    batch: Annotated[Count, Field(le=1_024)] = 16
    """Requests behind each gradient."""
    learning_rate: Annotated[Positive, Field(le=1)] = 2.5e-3
    """Adam's first step size. It falls linearly to 0."""
    entropy: Amount = 0.005
    """β of Eq. 25 at first: the paper's 0.5, on rewards a hundredth the size. It falls to 0."""
    discount: Share = 0.99
    """From one node of a request to the next."""
    fine_tuning: Share = 0.2
    """What scales the learning rate and β when training starts from given weights."""
    clip: Positive = 1.0
    """The largest norm of a gradient."""
