"""Installing, removing and rerouting chains on real switches.

`python -m benchmarks.controller` also counts rules, tags and memory around 5,000 installs.
"""

import statistics
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.harness import Row
from slicebed.api.place import place
from slicebed.api.workload import draw_workload
from slicebed.emulation.commands import run as run_tool
from slicebed.emulation.dilation import dilation_for_load
from slicebed.emulation.emulator import Emulator
from slicebed.emulation.live.journal import Entry
from slicebed.emulation.live.operations import LiveNetwork
from slicebed.emulation.settings import Settings
from slicebed.model.placement import Slice
from slicebed.model.replay import still_present
from slicebed.model.workload import Workload

if TYPE_CHECKING:
    from slicebed.emulation.testbed import Testbed

TESTBED = True


def run(scale: int) -> Iterator[Row]:
    workload, slices = _chains(30)
    with Emulator(Settings.of(workload)) as emulator:
        for name, seconds in emulator.call(_churn, slices, 500 * scale).items():
            yield Row(f"{name} a chain, median", seconds, unit="chain")
    yield _reroute(15 * scale)


def _reroute(chains: int) -> Row:
    workload, slices = _chains(chains, "saddqn")
    with Emulator(Settings.of(workload, veth=True)) as emulator:
        rerouted = emulator.call(_fail_a_link, workload, slices)
    slowest = max(entry.milliseconds or 0.0 for entry in rerouted)
    return Row("reroute after a link fails", slowest / 1e3, len(rerouted), "chain")


def _chains(count: int, preset: str = "saddqn-pinned") -> tuple[Workload, list[Slice]]:
    """By default, VNFs are tied to servers of a k = 4 fat-tree, which makes paths long."""
    workload = draw_workload(preset=preset, requests={"count": count})
    return workload, still_present(workload, place(workload, "bestfit"))


def _churn(testbed: Testbed, slices: Sequence[Slice], count: int) -> dict[str, float]:
    """Return the median time of each step: for the rules alone, then with the VNFs too."""
    testbed.prepare(slices)
    times: dict[str, list[float]] = {}
    for held in islice(cycle(slices), count):
        key = held.request.id
        steps = {
            "install the rules of": (testbed.controller.install, key, held.placement.paths),
            "delete the rules of": (testbed.controller.remove, key),
            "install, with its VNFs,": (testbed.add, [held]),
            "remove, with its VNFs,": (testbed.remove, [key]),
        }
        for name, (step, *arguments) in steps.items():
            started = time.perf_counter()
            step(*arguments)
            times.setdefault(name, []).append(time.perf_counter() - started)
    return {name: statistics.median(each) for name, each in times.items()}


def _fail_a_link(testbed: Testbed, workload: Workload, slices: Sequence[Slice]) -> list[Entry]:
    """Take down the first chain's link from the gateway while all carry traffic."""
    entries: list[Entry] = []
    link = workload.substrate.graph.arc_between[slices[0].placement.paths[0][:2]] // 2
    with LiveNetwork(testbed, workload, entries.append) as network:
        testbed.dilation = dilation_for_load(slices, testbed.settings)
        network.arrive(slices)
        testbed.start()
        time.sleep(1)
        network.links.switch([link], up=False)
        network.links.wait_noticed([link], up=False)
        network.wait_repaired()
        testbed.discard()
    return [entry for entry in entries if entry.kind == "rerouted"]


def _state(testbed: Testbed) -> dict[str, float]:
    listings = (
        run_tool("ovs-ofctl", "dump-flows", s.name) for s in testbed.fabric.switches.values()
    )
    processes = {
        "testbed": ["self"],
        "controller": [testbed.controller.pid],
        "ovs-vswitchd": [testbed.switches.daemons["ovs-vswitchd"].pid],
        "VNF hosts": [host.pid for host in testbed.servers.hosts.values()],
    }
    return {
        "rules": sum(listing.count("actions=") for listing in listings),
        "tags": testbed.controller.book.tags.in_use,
        **{f"{name}, MB": sum(map(_resident_mb, pids)) for name, pids in processes.items()},
    }


def _resident_mb(pid: int | str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1024


def main() -> None:
    workload, slices = _chains(30)
    with Emulator(Settings.of(workload)) as emulator:
        emulator.call(_churn, slices, 250)  # Caches fill.
        before = emulator.call(_state)
        medians = emulator.call(_churn, slices, 2_500)
        after = emulator.call(_state)
    for name, seconds in medians.items():
        print(f"{name} a chain: {seconds * 1e3:.2f} ms at the median")
    for name in before:
        print(f"{name}: {before[name]:.5g} before, {after[name]:.5g} after")
    for chains in (15, 150):
        row = _reroute(chains)
        print(f"{row.count} of {chains} chains rerouted in {row.seconds * 1e3:.0f} ms")


if __name__ == "__main__":
    from benchmarks.controller import main as importable_main  # The testbed imports by name.

    importable_main()
