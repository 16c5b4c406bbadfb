"""What is to happen during a run, and when. Nothing here touches the network."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from slicebed.emulation.measurement import check_packets
from slicebed.emulation.plan import flows_of
from slicebed.emulation.settings import Settings
from slicebed.model.errors import InputError
from slicebed.model.placement import Slice
from slicebed.model.replay import replay, still_present
from slicebed.model.result import Result
from slicebed.model.schema import Id
from slicebed.model.workload import Workload


class SliceCue(NamedTuple):
    """A slice arrives, takes a new form or leaves. It sends until the time `end`."""

    time: float
    kind: Literal["arrival", "resize", "departure"]
    slice: Slice
    end: float


class LinkCue(NamedTuple):
    """The link at this position of the substrate goes down or comes up."""

    time: float
    kind: Literal["down", "up"]
    link: int


Cue = SliceCue | LinkCue


@dataclass(frozen=True)
class Script:
    """The cues of a run in order of time, from `start` to `end` in seconds of model time."""

    workload: Workload
    cues: tuple[Cue, ...]
    start: float
    end: float
    peak: tuple[Slice, ...]
    """The slices that run together when most packets are sent."""

    @property
    def seconds(self) -> float:
        """The length of the run."""
        return self.end - self.start


def script_of(
    workload: Workload,
    result: Result,
    seconds: float,
    *,
    timeline: bool = False,
    until: float | None = None,
    link_down: Sequence[str] | None = None,
    link_up: Sequence[str] | None = None,
) -> Script | None:
    """Return the script that these options ask for, or None if nothing changes during the run.

    A timeline ends at `until`, or else when all requests have left. Those that never leave run for
    `seconds` after the last change.
    """
    if until is not None and not timeline:
        raise InputError("--until ends a --timeline; without one, use --seconds")
    faults = _link_cues(workload, link_down or (), link_up or ())
    if timeline:
        start = min(request.arrival for request in workload.requests)
        if until is not None and not start < until < math.inf:
            raise InputError(f"--until takes a time after the first arrival, which is at {start:g}")
        changes = list(_changes(workload, result))
        end = until or _natural_end(changes, start, seconds)
        changes = [cue._replace(end=min(cue.end, end)) for cue in changes if _within(cue, end)]
    elif faults:
        start, end = 0.0, seconds
        changes = [SliceCue(0.0, "arrival", held, end) for held in still_present(workload, result)]
    else:
        return None
    for fault in faults:
        if not start <= fault.time < end:
            raise InputError(
                f"--link-{fault.kind} {workload.substrate.link_name(fault.link)}@{fault.time:g} "
                f"falls outside the run, which lasts from {start:g} s to {end:g} s"
            )
    peak, packets = _load(changes, end, Settings.of(workload))
    check_packets(packets, f"end it sooner with {'--until' if timeline else '--seconds'}")
    cues: list[Cue] = [*changes, *faults]
    return Script(workload, tuple(sorted(cues, key=lambda cue: cue.time)), start, end, peak)


def faulty_links(workload: Workload, link_down: Sequence[str] | None) -> frozenset[int]:
    """Return the links that are to go down. Those must be veth pairs."""
    return frozenset(_link_cue(workload, "down", option).link for option in link_down or ())


def _changes(workload: Workload, result: Result) -> Iterator[SliceCue]:
    present: dict[Id, Slice] = {}
    for (time, kind, request), placement in replay(workload, result):
        if kind == "departure":
            yield SliceCue(time, kind, present.pop(request.id), time)
        elif placement:
            present[request.id] = Slice(request, placement)
            yield SliceCue(time, kind, present[request.id], request.departure)


def _within(cue: SliceCue, end: float) -> bool:
    return cue.time <= end if cue.kind == "departure" else cue.time < end


def _natural_end(changes: list[SliceCue], start: float, seconds: float) -> float:
    last = changes[-1].time if changes else start
    return last + seconds if last == start or any(c.end == math.inf for c in changes) else last


def _link_cues(workload: Workload, downs: Iterable[str], ups: Iterable[str]) -> list[LinkCue]:
    cues = [_link_cue(workload, "down", option) for option in downs]
    cues += [_link_cue(workload, "up", option) for option in ups]
    down: set[int] = set()
    for cue in sorted(cues):
        if (cue.link in down) == (cue.kind == "down"):
            name = workload.substrate.link_name(cue.link)
            raise InputError(f"--link-{cue.kind}: {name} is already {cue.kind} at {cue.time:g} s")
        down ^= {cue.link}
    return sorted(cues)


def _link_cue(workload: Workload, kind: Literal["down", "up"], option: str) -> LinkCue:
    name, _, time = option.rpartition("@")
    try:
        return LinkCue(float(time), kind, workload.substrate.link_named(name))
    except InputError as error:
        if name:
            raise InputError(f"--link-{kind}: {error}") from None
    except ValueError:
        pass
    raise InputError(f"--link-{kind} takes U,V@SECONDS, as in a1,c1@1.5; not {option!r}")


def _load(
    changes: list[SliceCue], end: float, settings: Settings
) -> tuple[tuple[Slice, ...], float]:
    """Return the slices of the busiest moment, and the packets of the whole run."""
    rates: dict[Id, float] = {}
    rate = highest = packets = 0.0
    busiest = 0
    for position, cue in enumerate(changes):
        step = -rates.pop(cue.slice.request.id, 0.0)
        if cue.kind != "departure":
            rates[cue.slice.request.id] = sum(flow.rate for flow in flows_of(cue.slice, settings))
            step += rates[cue.slice.request.id]
        rate += step
        packets += step * (end - cue.time)
        if rate > highest:
            highest, busiest = rate, position + 1
    last = {cue.slice.request.id: cue for cue in changes[:busiest]}
    return tuple(cue.slice for cue in last.values() if cue.kind != "departure"), packets
