"""The controller on real switches."""

import os
import signal
import stat
from pathlib import Path

import pytest

from slicebed.controller.client import ControllerError
from slicebed.controller.pool import REST_SECONDS
from slicebed.emulation.commands import run
from slicebed.emulation.emulator import Emulator
from slicebed.emulation.settings import Settings
from tests.live.harness import (
    assert_intact,
    eventually,
    flows_in_switches,
    inside,
    placed,
    workload_of,
)

NEAR = placed("near", "gw c1 a1 e1 h1", "h1 e1 a1 c1 gw")
FAR = placed("far", "gw c2 a1 e1 h2", "h2 e1 a2 c3 a4 e4 h8", "h8 e4 a3 c2 gw")


@pytest.fixture(scope="module")
def emulator():
    with Emulator(Settings.of(workload_of(NEAR.request))) as running:
        yield running


def carry(testbed, seconds=0.3):
    testbed.start(seconds=seconds)
    testbed.sleep(seconds)
    return testbed.collect().flows


@inside
def test_a_chain_stays_in_a_server_comes_back_to_it_and_crosses_a_switch_twice(testbed):
    legs = "gw c1 a1 e1 h1", "h1", "h1 e1 h2", "h2 e1 a1 e1 h1", "h1 e1 h1", "h1 e1 a1 c1 gw"
    testbed.add([placed("winding", *legs), FAR])
    flows = carry(testbed)
    assert_intact(flows)
    assert [each.arrived for each in flows[0].counters] == [flows[0].delivered] * 5


@inside
def test_the_switches_hold_the_rulebook_and_removal_leaves_nothing(testbed):
    before = flows_in_switches(testbed)
    testbed.add([NEAR, FAR])
    assert len(flows_in_switches(testbed)) == len(testbed.controller.book.all_rules()) > len(before)
    testbed.remove()
    assert flows_in_switches(testbed) == before


@inside
def test_a_full_flow_table_rolls_back_the_half_installed_chain(testbed):
    before, tags = flows_in_switches(testbed), testbed.controller.book.tags.in_use
    room = sum(name == "e4" for name, _ in before) + 1  # The chain needs two rules there.
    table = "--", "--id=@t", "create", "Flow_Table", f"flow_limit={room}", "overflow_policy=refuse"
    run("ovs-vsctl", *table, "--", "set", "Bridge", "e4", "flow_tables:0=@t")
    try:
        with pytest.raises(ControllerError, match=r"switch e4 refused a rule with \S*TABLE_FULL"):
            testbed.add([FAR])
    finally:
        run("ovs-vsctl", "clear", "Bridge", "e4", "flow_tables")
    assert flows_in_switches(testbed) == before
    assert testbed.controller.book.tags.in_use == tags
    testbed.add([FAR])
    assert_intact(carry(testbed))


@inside
def test_a_reused_tag_leads_along_the_new_path_alone(testbed):
    testbed.sleep(REST_SECONDS)
    testbed.add([NEAR])
    tags = testbed.controller.tags("near")
    carry(testbed)
    testbed.remove()
    testbed.sleep(REST_SECONDS)
    testbed.add([FAR])
    assert testbed.controller.tags("far")[:2] == tags
    assert_intact(carry(testbed))


@inside
def test_a_switch_that_reconnects_gets_exactly_the_right_rules(testbed):
    testbed.add([NEAR, FAR])
    right = flows_in_switches(testbed)
    run("ovs-ofctl", "del-flows", "e1")
    run("ovs-ofctl", "add-flow", "a1", "priority=999,actions=drop")
    run("ovs-ofctl", "mod-flows", "c1", "actions=drop")
    assert flows_in_switches(testbed) != right
    for switch in ("e1", "a1", "c1"):
        run("ovs-appctl", "bridge/reconnect", switch)
    eventually(lambda: flows_in_switches(testbed) == right)
    assert_intact(carry(testbed))


@inside
def test_a_killed_controller_comes_back_and_no_packet_is_lost(testbed):
    controller, restarts = testbed.controller, testbed.controller.restarts
    testbed.add([NEAR])
    right = flows_in_switches(testbed)
    testbed.start()
    run("ovs-ofctl", "add-flow", "e4", "priority=999,actions=drop")
    os.kill(controller.pid, signal.SIGKILL)
    testbed.add([FAR])
    testbed.start(["far"])
    controller.wait_ready()
    testbed.sleep(0.2)
    assert_intact(testbed.collect().flows)
    testbed.remove(["far"])
    assert flows_in_switches(testbed) == right
    assert controller.restarts == restarts + 1


@inside
def test_no_other_user_can_reach_the_controller_or_the_switches(testbed):
    listening = [
        line.split() for line in run("ss", "-Hln", "--tcp", "--udp", "--unix").splitlines()
    ]
    assert [row[4] for row in listening if row[0] in ("tcp", "udp")] == ["127.0.0.1:6653"]
    paths = [Path(row[4]) for row in listening if row[0].startswith("u_")]
    assert paths
    assert all(path.is_relative_to(testbed.folder) for path in paths), paths
    assert stat.S_IMODE(testbed.folder.stat().st_mode) == 0o700


@pytest.mark.testbed
def test_the_controller_listens_in_a_network_namespace_of_the_runs_own(emulator):
    assert emulator.call(_controllers_namespace) != Path("/proc/self/ns/net").readlink()


def _controllers_namespace(testbed):
    return Path(f"/proc/{testbed.controller.pid}/ns/net").readlink()
