"""Faults to put into a running testbed. `Emulator.call` runs these inside it."""

import os
import signal
import threading
from dataclasses import replace

from slicebed.controller.addresses import tag_mac
from slicebed.emulation.commands import run
from slicebed.emulation.measurement import measure


def run_with(testbed, slices, fault):
    """Install `slices`, let `fault` spoil the first, and return half a second of their traffic."""
    testbed.remove()
    testbed.dilation = 1.0
    testbed.add(slices)
    fault(testbed, slices[0].request.id)
    testbed.start(seconds=0.5)
    testbed.sleep(0.5)
    return testbed.collect()


def delete_a_rule(testbed, key):
    run("ovs-ofctl", "del-flows", "s1", f"dl_dst={tag_mac(testbed.controller.tags(key)[-1])}")


def skip_the_second_vnf(testbed, key):
    (server, first), (_, second), *_ = testbed.deployed[key].stages
    short_cut = replace(first, next_tag=second.next_tag, next_is_local=second.next_is_local)
    testbed.servers.configure([(server, short_cut)])


def copy_to_a_neighbour(testbed, key):
    """Have node 1, which a virtual link only crosses, hand its frames to its own host as well."""
    stranger = testbed.fabric.hosts[1].uplink
    match = f"priority=65000,dl_dst={tag_mac(testbed.controller.tags(key)[0])}"
    ports = f"output:{testbed.fabric.port(1, 2).number},output:{stranger.number}"
    run("ovs-ofctl", "add-flow", stranger.device, f"{match},hard_timeout=2,actions={ports}")


def measure_and_signal(testbed, slices, traffic, victim, number=signal.SIGKILL):
    """Measure, and send one of the testbed's processes a signal soon after the start."""
    testbed.remove()
    testbed.add(slices)
    pids = {name: daemon.pid for name, daemon in testbed.switches.daemons.items()}
    pids |= {testbed.fabric.names[node]: host.pid for node, host in testbed.servers.hosts.items()}
    pids["controller"] = testbed.controller.pid
    threading.Timer(0.3, os.kill, (pids[victim], number)).start()
    return measure(testbed, traffic)


def measure_through_a_pause(testbed, slices, traffic):
    """Measure, with the switch daemon halted for a while in the first attempt."""
    pid = testbed.switches.daemons["ovs-vswitchd"].pid
    threading.Timer(0.9, os.kill, (pid, signal.SIGCONT)).start()
    return measure_and_signal(testbed, slices, traffic, "ovs-vswitchd", signal.SIGSTOP)


def pause_at_the_end(testbed, key):
    """Halt the switch daemon from just before the traffic ends until well after."""
    pid = testbed.switches.daemons["ovs-vswitchd"].pid
    for seconds, number in ((0.45, signal.SIGSTOP), (1.5, signal.SIGCONT)):
        threading.Timer(seconds, os.kill, (pid, number)).start()


def leftovers(testbed):
    """How many queues and filters remain once all slices are removed."""
    testbed.remove()
    filters = run("tc", "filter", "show", "dev", "link_0")
    return run("tc", "qdisc", "show").count("qdisc"), filters.count("flowid")


def datapath(testbed):
    return testbed.switches.datapath
