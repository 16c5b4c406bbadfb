"""Faults to put into a running testbed. `Emulator.call` runs these inside it."""

import os
import signal
import threading
import time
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
    rule = testbed.controller.rules(key)[-1][-1]
    switch = testbed.fabric.switch_with(rule.dpid)
    run("ovs-ofctl", "del-flows", switch.name, f"dl_dst={rule.eth_dst}")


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


def kill(pid):
    os.kill(pid, signal.SIGKILL)


def pause(pid, seconds=0.6):
    os.kill(pid, signal.SIGSTOP)
    time.sleep(seconds)
    os.kill(pid, signal.SIGCONT)


def measure_and_signal(testbed, slices, traffic, victim, blow=kill):
    """Measure, and soon after the start call `blow` with the id of a process of the testbed."""
    testbed.remove()
    testbed.add(slices)
    pids = {name: daemon.pid for name, daemon in testbed.switches.daemons.items()}
    pids |= {testbed.fabric.names[node]: host.pid for node, host in testbed.servers.hosts.items()}
    pids["controller"] = testbed.controller.pid
    threading.Timer(0.3, blow, (pids[victim],)).start()
    return measure(testbed, traffic)


def pause_at_the_end(testbed, key):
    """Halt the switch daemon from just before the traffic ends until well after."""
    threading.Timer(0.45, pause, (testbed.switches.daemons["ovs-vswitchd"].pid, 1.05)).start()


def leftovers(testbed):
    """How many queues and filters remain once all slices are removed."""
    testbed.remove()
    filters = run("tc", "filter", "show", "dev", "link_0")
    return run("tc", "qdisc", "show").count("qdisc"), filters.count("flowid")


def datapath(testbed):
    return testbed.switches.datapath
