"""A placer's decisions on a workload, and the file that holds them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slicebed.model.files import write_document
from slicebed.model.placement import Outcome, Placement, Rejection
from slicebed.model.schema import Id
from slicebed.model.substrate import Substrate


@dataclass(frozen=True, slots=True)
class Decision:
    """The answer to a request and, if it was accepted, to each of its resizes."""

    id: Id
    outcome: Outcome
    resizes: tuple[Outcome, ...] = ()

    @property
    def accepted(self) -> bool:
        return isinstance(self.outcome, Placement)


@dataclass(frozen=True)
class Result:
    """One decision for each request, in order of arrival.

    `decide_seconds` is the processor time of the request loop, without start-up.
    """

    substrate: Substrate
    decisions: tuple[Decision, ...]
    decide_seconds: float
    placer: str = ""
    seed: int = 0

    def to_dict(self) -> dict[str, Any]:
        """The content of a result file, with nodes under their ids."""
        decisions = [
            {"id": decision.id}
            | self._fields(decision.outcome)
            | ({"resizes": [self._fields(r) for r in decision.resizes]} if decision.resizes else {})
            for decision in self.decisions
        ]
        return {
            "placer": self.placer,
            "seed": self.seed,
            "decide_seconds": self.decide_seconds,
            "decisions": decisions,
        }

    def save(self, path: Path | str) -> None:
        """Write the result as JSON, gzipped if `path` ends in .gz."""
        write_document(path, json.dumps(self.to_dict(), ensure_ascii=False))

    def _fields(self, outcome: Outcome) -> dict[str, Any]:
        if isinstance(outcome, Rejection):
            return {"accepted": False, "reason": outcome.reason}
        ids = self.substrate.ids
        fields: dict[str, Any] = {
            "accepted": True,
            "hosts": [ids[host] for host in outcome.hosts],
            "paths": [[ids[node] for node in path] for path in outcome.paths],
        }
        if outcome.rates:
            fields["rates"] = [int(rate) for rate in outcome.rates]
        if outcome.instances:
            fields["instances"] = [instance._asdict() for instance in outcome.instances]
        return fields
