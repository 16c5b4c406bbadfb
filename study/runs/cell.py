"""A cell of a study: one placer, one set of requests and one seed."""

import gzip
import json
import platform
import random
import re
import sys
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import BaseModel

from slicebed.agent.online import refusals, run_online
from slicebed.model.metrics import metrics
from slicebed.model.result import Result
from slicebed.model.schema import Kind
from slicebed.model.workload import WORKLOADS, ChainWorkload, Workload
from slicebed.study.pool import Failure
from slicebed.study.runs.entrant import Entrant
from slicebed.study.runs.provenance import code_digest, digest, versions


def _slug(name: str) -> str:
    """Make a name safe as part of a file's name."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[:40].strip("-") or "x"


@dataclass(frozen=True)
class Requests:
    """A workload as gzipped JSON, which is small to keep and to send, and no placer can alter."""

    kind: Kind
    content: bytes = field(repr=False)
    fingerprint: str

    @classmethod
    def of(cls, workload: Workload) -> Requests:
        text = workload.model_dump_json().encode()
        return cls(workload.kind, gzip.compress(text, 1, mtime=0), digest([text]))

    def unpack(self) -> Workload:
        return WORKLOADS[self.kind].model_validate_json(gzip.decompress(self.content))


@dataclass(frozen=True)
class Trial:
    """What every placer faces once. `point` is the value of the swept setting, if there is one."""

    workload: str
    point: float | None
    seed: int
    requests: Requests

    @property
    def file(self) -> str:
        return f"workloads/{_slug(self.workload)}-{self.requests.fingerprint}.json.gz"


class Run(BaseModel, frozen=True):
    """What a study keeps of a cell: a row of results.csv. Files are relative to its folder."""

    workload: str
    point: float | None
    placer: str
    seed: int
    status: Literal["ok", "failed"]
    error: str = ""
    values: dict[str, int | float] = {}
    workload_file: str
    result_file: str = ""
    decisions_digest: str = ""
    placer_spec: str = ""
    placer_digest: str = ""
    code_digest: str = ""
    versions: dict[str, str] = {}
    machine: str = ""


@dataclass(frozen=True)
class Cell:
    trial: Trial
    entrant: Entrant
    code: str = field(default_factory=code_digest)

    @property
    def stem(self) -> str:
        """The start of this cell's file names, which differs whenever its result could."""
        trial, entrant = self.trial, self.entrant
        inputs = trial.requests.fingerprint, entrant.fingerprint, self.code, versions()
        labels = trial.workload, trial.point, entrant.name
        key = digest([json.dumps([inputs, labels]).encode()])
        return f"cells/{_slug(trial.workload)}_{_slug(entrant.name)}_s{trial.seed}_{key}"

    def blank(self, error: str = "") -> Run:
        """Return the cell's row, without results."""
        return Run(
            workload=self.trial.workload,
            point=self.trial.point,
            placer=self.entrant.name,
            seed=self.trial.seed,
            status="failed" if error else "ok",
            error=error,
            workload_file=self.trial.file,
            placer_spec=self.entrant.spec,
            placer_digest=self.entrant.fingerprint,
        )


Finished = tuple[Run, str]
"""A cell's row, and its result as JSON."""


def run_cell(cell: Cell) -> Finished | Failure:
    """Run a cell in this process. Whatever its placer raises comes back as a `Failure`."""
    if cell.code != code_digest():
        return Failure(f"{platform.node()} has other slicebed code; install the same everywhere")
    try:
        workload = cell.trial.requests.unpack()
        _seed_globals(cell.trial.seed)
        placer = cell.entrant.build(workload, cell.trial.seed)
        _seed_globals(cell.trial.seed)  # Again, in case building it imported a library.
        result = run_online(workload, placer, name=cell.entrant.name)
        content = result.to_dict()
        found = {
            "values": _values(workload, result),
            "decisions_digest": digest([json.dumps(content["decisions"]).encode()]),
            "code_digest": cell.code,
            "versions": versions(),
            "machine": platform.node(),
        }
    except (Exception, SystemExit) as error:
        return Failure.of(error)
    return cell.blank().model_copy(update=found), json.dumps(content)


def _seed_globals(seed: int) -> None:
    """Make a placer repeatable even if it draws from a library's global generator."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def _values(workload: Workload, result: Result) -> dict[str, float]:
    """Flatten the metrics, as in `acceptance[SFC1]`, and add the ratios that reports show."""
    values: dict[str, float] = {}
    for name, value in metrics(workload, result).items():
        if isinstance(value, dict):
            stem = name.removesuffix("by_type").removesuffix("_") or "accepted"
            values |= {f"{stem}[{kind}]": number for kind, number in value.items()}
        else:
            values[name] = value
    if isinstance(workload, ChainWorkload):
        for request in workload.requests:
            values.setdefault(f"accepted[{request.type}]", 0)
    else:
        values["requested_nodes"] = sum(len(request.nodes) for request in workload.requests)
        values["requested_links"] = sum(len(request.links) for request in workload.requests)
    for name, part, whole in (
        ("bound_share", "priority_sum", "priority_bound"),
        ("cost_per_accepted", "resource_cost", "accepted"),
        ("seconds_per_request", "decide_seconds", "requests"),
    ):
        if part in values and values.get(whole):
            values[name] = values[part] / values[whole]
    values["refused"] = len(refusals(result))
    return values
