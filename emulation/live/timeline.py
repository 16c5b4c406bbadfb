"""Playing a script on a testbed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING

from slicebed.emulation.dilation import dilation_for_load
from slicebed.emulation.fidelity import Strain
from slicebed.emulation.live.journal import Entry
from slicebed.emulation.live.operations import LiveNetwork
from slicebed.emulation.live.script import Cue, LinkCue, Script, SliceCue
from slicebed.emulation.measurement import (
    Lookout,
    Measurement,
    Traffic,
    until_faithful,
)
from slicebed.emulation.recording import Recording
from slicebed.model.schema import Id

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed

#: A run is not faithful if a cue begins later than this, in seconds of model time.
LONGEST_LAG = 0.25
_SHORTEST_STAY = 1e-3  # s of model time. Even a slice whose time is up sends a packet.
_PAUSE_SECONDS = 0.1
_QUIET_SECONDS = 0.3  # Of wall time around a link cue, in which nothing may hold up a reroute.


@dataclass(frozen=True)
class Played:
    """What was measured and what happened. Times are those of the workload."""

    measurement: Measurement
    events: tuple[Entry, ...]


def play(testbed: Testbed, script: Script, traffic: Traffic) -> Played:
    """Play `script` on an empty testbed, or raise `Overloaded`. Pass it to `Emulator.call`."""
    events: list[Entry] = []
    traffic = replace(traffic, seconds=script.seconds)

    def attempt(lookout: Lookout) -> Recording | Strain:
        events.clear()
        with LiveNetwork(testbed, script.workload, events.append) as network:
            return _Player(network, script, traffic, lookout).play()

    guess = dilation_for_load(script.peak, testbed.settings)
    measurement = until_faithful(testbed, traffic, guess, attempt)
    timed = (entry.replace(time=round(script.start + entry.time, 6)) for entry in events)
    return Played(measurement, tuple(sorted(timed, key=lambda entry: entry.time)))


class _Player:
    """One attempt. The testbed's clock starts once the first slices are installed."""

    def __init__(
        self, network: LiveNetwork, script: Script, traffic: Traffic, lookout: Lookout
    ) -> None:
        self._network, self._testbed = network, network.testbed
        self._script, self._traffic, self._lookout = script, traffic, lookout
        self._fault_times = [cue.time for cue in script.cues if isinstance(cue, LinkCue)]

    def play(self) -> Recording | Strain:
        self._testbed.prepare(cue.slice for cue in self._script.cues if isinstance(cue, SliceCue))
        for (time, _), cues in groupby(self._script.cues, lambda cue: (cue.time, cue.kind)):
            if time > self._script.start and (strain := self._wait_until(time)):
                return strain
            if (lag := self._now() - time) > LONGEST_LAG:
                cause = f"changes came faster than they could be made, and fell {lag:.2f} s behind"
                return Strain(2.0, cause)
            self._act(list(cues))
        if strain := self._wait_until(self._script.end):
            return strain
        self._testbed.stop()
        self._network.wait()
        self._testbed.shift_clock(self._script.start)
        return self._lookout.finish()

    def _now(self) -> float:
        return self._script.start + self._testbed.now()

    def _wait_until(self, time: float) -> Strain | None:
        self._testbed.start([])  # Starts the clock, unless a slice has.
        dilation = self._testbed.dilation
        while True:
            self._network.check()
            now = self._now()
            quiet = any(abs(fault - now) * dilation < _QUIET_SECONDS for fault in self._fault_times)
            if not quiet and (strain := self._lookout.look()):
                return strain
            left = (time - self._now()) * dilation
            self._testbed.watchdog.sleep(min(left, _PAUSE_SECONDS))
            if left <= _PAUSE_SECONDS:
                return None

    def _act(self, cues: Sequence[Cue]) -> None:
        """Carry out cues that have the same time and kind."""
        kind = cues[0].kind
        changes = [cue for cue in cues if isinstance(cue, SliceCue)]
        if kind == "arrival":
            self._arrive(changes)
        elif kind == "resize":
            self._network.resize([cue.slice for cue in changes])
        elif kind == "departure":
            self._network.leave(cue.slice.request.id for cue in changes)
        else:
            links = [cue.link for cue in cues if isinstance(cue, LinkCue)]
            self._network.links.switch(links, up=kind == "up")

    def _arrive(self, cues: Sequence[SliceCue]) -> None:
        ends = {cue.slice.request.id: cue.end for cue in cues}
        by_end: dict[float, list[Id]] = defaultdict(list)
        for key in self._network.arrive([cue.slice for cue in cues]):
            by_end[ends[key]].append(key)
        for end, ids in by_end.items():
            seconds = max(end - self._now(), _SHORTEST_STAY)
            self._testbed.start(ids, seconds, self._traffic.seed, self._traffic.overdrive)
