"""Examining the machine: what slicebed needs, and what the testbed can carry."""

import os
import platform
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module, metadata
from typing import Literal

from slicebed.emulation.commands import run
from slicebed.emulation.prerequisites import (
    PROGRAMS,
    check_machine,
    load_mininet,
    missing_packages,
    search_path,
)
from slicebed.model.errors import Overloaded, SlicebedError

_MAIN_LIBRARIES = ("numba", "torch", "os-ken", "scapy")
_EXTRA_PROGRAMS = {"tcpdump": "tcpdump", "ping": "iputils-ping"}
_STEP_SECONDS = 1.0  # Of wall time.
_FIRST_PPS, _LAST_PPS = 1_000.0, 100_000.0


@dataclass(frozen=True)
class Finding:
    """One line of the diagnosis. Only "missing" and "failed" keep something from working."""

    subject: str
    state: Literal["ok", "optional", "skipped", "missing", "failed"]
    detail: str
    packets_per_second: int | None = None


def doctor(*, measure: bool = True) -> list[Finding]:
    """Examine this machine. With `measure`, and as root, also try a testbed at rising loads."""
    return list(findings(measure))


def findings(measure: bool) -> Iterator[Finding]:
    """Yield the findings as they are made."""
    cores = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    yield Finding("Python", "ok", f"{platform.python_version()} on {cores}")
    yield from _libraries()
    yield from _programs()
    if not measure:
        return
    try:
        check_machine()
    except SlicebedError as error:
        yield Finding("testbed", "skipped", " ".join(str(error).split()))
        return
    try:
        yield from _trial()
    except SlicebedError as error:
        yield Finding("testbed", "failed", str(error))


def _libraries() -> Iterator[Finding]:
    required = [line for line in metadata.requires("slicebed") or () if "extra ==" not in line]
    names = [re.split(r"[^\w.-]", line)[0] for line in required]
    if absent := [name for name in names if not _version(name)]:
        yield Finding("libraries", "missing", f"pip install {' '.join(absent)}")
    else:
        yield Finding("libraries", "ok", ", ".join(f"{n} {_version(n)}" for n in _MAIN_LIBRARIES))
    if dask := _version("distributed"):
        yield Finding("Dask", "ok", dask)
    else:
        yield Finding("Dask", "optional", "for --scheduler: pip install 'slicebed[dask]'")


def _version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _programs() -> Iterator[Finding]:
    missing, path = missing_packages(), search_path()
    titles = {"mininet": "Mininet", "openvswitch-switch": "Open vSwitch"}
    for package, title in titles.items():
        if package in missing:
            yield Finding(title, "missing", f"for the testbed: sudo apt-get install {package}")
        else:
            yield Finding(
                title, "ok", _mininet_version() if package == "mininet" else _ovs_version()
            )
    if others := [package for package in missing if package not in titles]:
        yield Finding("tools", "missing", f"sudo apt-get install {' '.join(others)}")
    else:
        tools = (name for name, package in PROGRAMS.items() if package not in titles)
        yield Finding("tools", "ok", ", ".join(tools))
    for program, package in _EXTRA_PROGRAMS.items():
        if not shutil.which(program, path=path):
            yield Finding(program, "optional", f"for --cli: sudo apt-get install {package}")


def _mininet_version() -> str:
    load_mininet()
    return str(import_module("mininet.net").VERSION)


def _ovs_version() -> str:
    program = str(shutil.which("ovs-vswitchd", path=search_path()))
    return run(program, "--version").partition("\n")[0].rpartition(" ")[2]


def _trial() -> Iterator[Finding]:
    """Run the built-in example ever faster, until a run is no longer faithful."""
    from slicebed.api.place import place
    from slicebed.emulation.emulator import Emulator
    from slicebed.emulation.example import example_workload
    from slicebed.emulation.measurement import Traffic
    from slicebed.emulation.settings import Settings
    from slicebed.model.replay import still_present

    workload = example_workload()
    result = place(workload, "bestfit")
    accepted = {decision.id for decision in result.decisions if decision.accepted}
    offered = sum(request.rate for request in workload.requests if request.id in accepted)
    slices = still_present(workload, result)
    with Emulator(Settings.of(workload)) as emulator:
        yield Finding("testbed", "ok", f"a k = 4 fat-tree was up in {emulator.ready_seconds:.1f} s")
        carried, datapath, cause, pps = 0, "", "", _FIRST_PPS
        failures = 0
        while failures < 2 and pps <= _LAST_PPS:  # One failure may be a hiccup.
            dilation = offered / pps
            try:
                traffic = Traffic(_STEP_SECONDS / dilation, dilation=dilation)
                recording = emulator.run(slices, traffic).recording
                carried, datapath, failures = int(round(pps, -2)), recording.datapath, 0
            except Overloaded as error:
                cause, failures = str(error), failures + 1
            pps *= 1.4
    if carried:
        detail = (
            f"{carried:,} packets/s through the example's chains with faithful delays, on the "
            f"{datapath} datapath. More load than that is dilated."
        )
        yield Finding("capacity", "ok", detail, carried)
    else:
        yield Finding("capacity", "failed", f"under {_FIRST_PPS:,.0f} packets/s: {cause}")
