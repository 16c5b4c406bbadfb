"""What the tests on real switches share: a small network, and a way to run a test inside it."""

import time
from importlib import import_module

import pytest

from slicebed.emulation.commands import run
from slicebed.model.generate import preset
from slicebed.model.placement import Placement, Slice
from slicebed.model.requests import ChainRequest
from slicebed.model.workload import ChainWorkload

#: The SADDQN paper's two pods: gw, c1 to c4, a1 to a4, e1 to e4 and h1 to h8.
SUBSTRATE = preset("saddqn").with_requests(count=1).draw().substrate


def chain(key, *servers, **fields):
    """A light chain with a lax deadline, with a VNF tied to each of `servers`."""
    vnfs = [
        {"name": f"f{position}", "cpu_pps": 1e5, "link_pps": 1e5, "servers": [server]}
        for position, server in enumerate(servers)
    ]
    defaults = {"type": "light", "rate": 100, "packet_bits": 4000, "deadline": 0.5}
    return ChainRequest(id=key, vnfs=vnfs, **defaults | fields)


def workload_of(*requests):
    return ChainWorkload(substrate=SUBSTRATE, requests=requests)


def placed(key, *legs, rate=1000, **fields):
    """A chain along `legs`, such as "gw c1 a1 e1 h1", with each VNF at `rate`."""
    paths = tuple(tuple(map(SUBSTRATE.node_named, leg.split())) for leg in legs)
    hosts = tuple(path[-1] for path in paths[:-1])
    request = chain(key, *(SUBSTRATE.ids[host] for host in hosts), **fields)
    return Slice(request, Placement(hosts, paths, (rate,) * len(hosts)))


def inside(check):
    """Make a test that runs `check(testbed)` within the namespaces of the fixture `emulator`."""

    @pytest.mark.testbed
    def test(emulator):
        emulator.call(_run_check, check.__module__, check.__name__)

    test.check = check
    return test


def _run_check(testbed, module, name):
    try:
        getattr(import_module(module), name).check(testbed)
    finally:
        testbed.discard()
        testbed.remove()


def flows_in_switches(testbed):
    """Return every flow of every switch, as Open vSwitch itself lists them."""
    return {
        (switch.name, line)
        for switch in testbed.fabric.switches.values()
        for line in run(
            "ovs-ofctl", "-O", "OpenFlow13", "--no-stats", "dump-flows", switch.name
        ).splitlines()
    }


def eventually(condition, seconds=60):
    """Wait until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return value


def assert_intact(flows):
    for flow in flows:
        counts = flow.slice.request.id, len(flow.packets.sent), flow.delivered, flow.misrouted
        assert len(flow.packets.sent) == flow.delivered > 0 == flow.misrouted, counts
    assert flows
