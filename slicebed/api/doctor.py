"""Examining the machine: what slicebed needs, and what the testbed can carry."""

import math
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
lazy from slicebed.api.place import place
lazy from slicebed.api.workload import draw_workload
lazy from slicebed.emulation.emulator import Emulator
lazy from slicebed.emulation.measurement import Traffic
lazy from slicebed.emulation.plan import flows_of
lazy from slicebed.emulation.settings import Settings
lazy from slicebed.model.replay import still_present

_MAIN_LIBRARIES = ("numba", "torch", "os-ken", "scapy")
_EXTRA_PROGRAMS = {"tcpdump": "tcpdump", "ping": "iputils-ping"}
_STEP_SECONDS = 1.0  # Of wall time.
_FIRST_PPS, _LEAST_PPS = 4_000.0, 500.0
_PRECISION = 1.2  # The ratio of the least rate that failed to the highest that did not.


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
    """Run the SADDQN paper's load at several dilations, and close in on the least that will do."""
    workload = draw_workload(preset="saddqn")
    slices, settings = still_present(workload, place(workload, "bestfit")), Settings.of(workload)
    offered = sum(flow.rate for held in slices for flow in flows_of(held, settings))
    with Emulator(settings) as emulator:
        yield Finding("testbed", "ok", f"it was up in {emulator.ready_seconds:.1f} s")
        pps, carried, too_many, datapath, cause = _FIRST_PPS, 0.0, math.inf, "", ""
        while too_many > max(_PRECISION * carried, _LEAST_PPS):
            dilation = offered / pps
            try:
                traffic = Traffic(_STEP_SECONDS / dilation, dilation=dilation)
                carried, datapath = pps, emulator.run(slices, traffic).recording.datapath
            except Overloaded as error:
                too_many, cause = pps, str(error)
            pps = min(2 * pps, math.sqrt(carried * too_many)) if carried else pps / 2
    if carried:
        rate = int(round(carried, -2))
        detail = (
            f"{rate:,} packets/s with faithful delays, on the {datapath} datapath; the SADDQN "
            f"paper's 150 chains need a dilation of {offered / carried:.0f}"
        )
        yield Finding("capacity", "ok", detail, rate)
    else:
        yield Finding("capacity", "failed", f"under {_LEAST_PPS:,.0f} packets/s: {cause}")
