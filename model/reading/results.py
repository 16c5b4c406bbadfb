"""Loading a result, written by slicebed or by any other program."""

from pathlib import Path

from pydantic import ConfigDict

from slicebed.model.errors import InputError
from slicebed.model.parsing.document import read_document
from slicebed.model.parsing.records import checked
from slicebed.model.parsing.source import collector_paused, naming
from slicebed.model.placement import Instance, Outcome, Placement, Rejection
from slicebed.model.reading.workloads import WorkloadSource, as_workload
from slicebed.model.result import Decision, Result
from slicebed.model.schema import Amount, Count, Id, Many, Record, Share
from slicebed.model.substrate import Substrate
from slicebed.model.workload import Workload

ResultSource = Result | Path | str
"""A result, or the path of one."""


class _Open(Record):
    """Other programs may add fields of their own to a result."""

    model_config = ConfigDict(extra="allow")


class _Instance(_Open):
    number: int
    cpu: Share


class _Answer(_Open):
    accepted: bool
    reason: str | None = None
    hosts: Many[Id] | None = None
    paths: Many[Many[Id]] | None = None
    rates: Many[Count] | None = None
    instances: Many[_Instance] = ()


class _Decision(_Answer):
    id: Id
    resizes: Many[_Answer] = ()


class _Result(_Open):
    decisions: Many[_Decision]
    decide_seconds: Amount = 0.0
    placer: str = ""
    seed: int = 0


def load_result(path: Path | str, workload: WorkloadSource) -> Result:
    """Return the decisions in a result file. `validate` checks that they can be carried out."""
    workload = as_workload(workload)
    order = sorted(workload.requests, key=lambda request: request.arrival)
    rank = {str(request.id): position for position, request in enumerate(order)}
    decisions = []
    with naming(path), collector_paused():
        document = read_document(Path(path))
        if "substrate" in document and "decisions" not in document:
            raise InputError("this is a workload, and a result is needed")
        written = checked(_Result, document)
        for each in sorted(written.decisions, key=lambda each: rank.get(str(each.id), -1)):
            if str(each.id) not in rank:
                raise InputError(f"the workload has no request {each.id!r}")
            request = order[rank[str(each.id)]]
            with naming(f"request {each.id!r}"):
                if len(each.resizes) > len(getattr(request, "resizes", ())):
                    raise InputError("it has answers to more resizes than the workload lists")
                first, *later = (_outcome(a, workload.substrate) for a in (each, *each.resizes))
            decisions.append(Decision(request.id, first, tuple(later)))
    return Result(
        workload.substrate, tuple(decisions), written.decide_seconds, written.placer, written.seed
    )


def as_result(source: ResultSource, workload: Workload) -> Result:
    """Return the result that a caller gave, be it as a path."""
    return load_result(source, workload) if isinstance(source, Path | str) else source


def _outcome(answer: _Answer, substrate: Substrate) -> Outcome:
    if not answer.accepted:
        return Rejection(answer.reason or "")
    if answer.hosts is None or answer.paths is None:
        raise InputError("an accepted request needs 'hosts' and 'paths'")

    def positions(ids: tuple[Id, ...]) -> tuple[int, ...]:
        return tuple(substrate.node_named(str(node)) for node in ids)

    return Placement(
        positions(answer.hosts),
        tuple(map(positions, answer.paths)),
        answer.rates or (),
        tuple(Instance(shared.number, shared.cpu) for shared in answer.instances),
    )
