"""The interface that every placer implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from pydantic import ValidationError

from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError, suggestion
from slicebed.model.ledger import Resources
from slicebed.model.placement import Outcome
from slicebed.model.requests import Request
from slicebed.model.schema import Kind, Record
from slicebed.model.substrate import Substrate
from slicebed.model.workload import ChainWorkload, Prices, Workload


@dataclass(frozen=True)
class Context:
    """All that a placer knows before the first request arrives."""

    substrate: Substrate
    prices: Prices
    horizon: int | None = None
    seed: int = 0
    weights: Path | None = None
    """The user's weights file, if one was given."""
    calibration: Calibration = field(default_factory=Calibration)
    """What measured training found out, from the weights file."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The KEY=VALUE pairs of `NAME@KEY=VALUE`; read them with `read_options`."""

    @classmethod
    def of(cls, workload: Workload, seed: int = 0) -> Context:
        """Return the context of `workload`, which holds none of its requests."""
        prices = workload.prices if isinstance(workload, ChainWorkload) else Prices()
        return cls(workload.substrate, prices, workload.horizon, seed)


class Placer[AnyRequest: Request](ABC):
    """Decides requests one at a time, for good, without seeing later ones.

    One instance serves one run. Loading and compiling belong in the constructor, which is not
    timed, and all randomness should come from `context.seed`.
    """

    kind: ClassVar[Kind | None] = None
    """The kind of workload that it places; None for both."""

    takes_options: ClassVar[bool] = False
    """Whether it reads `context.options`. If not, giving any is an error."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def place(self, request: AnyRequest, resources: Resources) -> Outcome:
        """Return a placement within `resources`, or a rejection with its reason."""

    def remap(self, request: AnyRequest, resources: Resources) -> Outcome:
        """Place a running request that no longer fits where it was; its old share is free."""
        return self.place(request, resources)


def read_options[Settings: Record](
    settings: type[Settings], options: Mapping[str, object], owner: str
) -> Settings:
    """Check the options given to the placer or trainer `owner` against its settings record."""
    for key in options:
        if key not in settings.model_fields:
            known = ", ".join(settings.model_fields) or "none"
            hint = suggestion(key, settings.model_fields)
            raise InputError(f"{owner} has no option {key!r}.{hint} Its options: {known}.")
    try:
        return settings.model_validate(options)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"@{key}={first['input']}" for key in first["loc"][:1])
        cause = first["msg"].removeprefix("Value error, ")
        hint = ". Begin each option with @." if "=" in str(first["input"]) else ""
        raise InputError(f"{owner}{where}: {cause}{hint}") from None
