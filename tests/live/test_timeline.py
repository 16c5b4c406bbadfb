"""Arrivals, resizes, departures and link faults on real switches."""

import csv
import gzip
import json
import os
import re
import signal

import numpy as np
import pytest

from slicebed.emulation.emulator import Emulator
from slicebed.emulation.live.operations import LiveNetwork
from slicebed.emulation.live.script import script_of
from slicebed.emulation.live.timeline import LONGEST_LAG, play
from slicebed.emulation.measurement import Traffic
from slicebed.emulation.settings import Settings
from slicebed.model.placement import Placement, Rejection
from slicebed.model.requests import NetworkRequest
from slicebed.model.result import Decision, Result
from slicebed.model.substrate import Substrate
from slicebed.model.workload import NetworkWorkload, save_workload
from tests.live.harness import (
    SUBSTRATE,
    assert_intact,
    chain,
    eventually,
    flows_in_switches,
    inside,
    placed,
    workload_of,
)

pytestmark = pytest.mark.testbed

LEFT = "gw c1 a1 e1 h1", "h1 e1 a1 c1 gw"
RIGHT = "gw c3 a2 e1 h2", "h2 e1 a2 c3 gw"
AWAY = "gw c4 a4 e4 h8", "h8 e4 a4 c4 gw"


@pytest.fixture(scope="module")
def emulator():
    with Emulator(Settings.of(workload_of(chain(1, "h1")), veth=True)) as running:
        yield running


def play_chains(emulator, slices, seconds=1.0, **options):
    workload = workload_of(*(held.request for held in slices))
    result = Result(SUBSTRATE, tuple(Decision(s.request.id, s.placement) for s in slices), 0.0)
    before = emulator.call(flows_in_switches)
    played = emulator.call(play, script_of(workload, result, seconds, **options), Traffic())
    assert emulator.call(flows_in_switches) == before
    flows = {flow.slice.request.id: flow for flow in played.measurement.recording.flows}
    return flows, played.events


def story(events, subject):
    return [entry.kind for entry in events if entry.subject == subject]


def test_chains_come_and_go_at_their_times_and_no_packet_is_lost(emulator):
    visitors = [placed(n, *LEFT, arrival=100.1 + n / 10, lifetime=0.35) for n in range(8)]
    flows, events = play_chains(
        emulator, [placed("stays", *LEFT, arrival=100), *visitors], 0.2, timeline=True
    )
    assert_intact(flows.values())
    assert len(flows) == 9
    for visitor in visitors:
        request, sent = visitor.request, flows[visitor.request.id].packets.sent
        assert request.arrival <= sent[0] < sent[-1] < request.departure + LONGEST_LAG
        assert story(events, request.id) == ["arrived", "left"]
    assert flows["stays"].packets.sent[-1] > visitors[-1].request.departure


def test_a_failed_link_costs_its_chains_a_moment_and_others_nothing(emulator):
    slices = [placed("hit", *LEFT), placed("spared", *RIGHT), placed("cut off", *AWAY)]
    slices.append(placed("latecomer", *LEFT, arrival=0.8))
    faults = {"link_down": ["a1,c1@0.4", "e4,h8@0.5"], "link_up": ["e4,h8@1.1"]}
    flows, events = play_chains(emulator, slices, timeline=True, **faults)

    assert story(events, "e4,h8") == ["link down", "link up"]
    assert story(events, "hit") == story(events, "latecomer") == ["arrived", "rerouted"]
    assert story(events, "cut off") == ["arrived", "lost", "restored"]
    assert_intact([flows["spared"], flows["latecomer"]])
    assert flows["cut off"].lost > 10
    assert (flows["hit"].cut, flows["cut off"].cut, flows["spared"].cut) == (True, True, False)
    for key, mended in (("hit", "rerouted"), ("cut off", "restored")):
        (since,) = (each.time for each in events if (each.subject, each.kind) == (key, mended))
        packets = flows[key].packets
        later = packets.received[packets.sent > since + 0.2]
        assert len(later)
        assert not np.isnan(later).any()
        assert flows[key].misrouted == 0


@inside
def test_a_link_that_fails_while_the_controller_is_dead_is_mended_after_its_restart(testbed):
    held, events = placed("hit", *LEFT), []
    with LiveNetwork(testbed, workload_of(held.request), events.append) as network:
        network.arrive([held])
        os.kill(testbed.controller.pid, signal.SIGKILL)
        network.links.switch([SUBSTRATE.link_named("a1,c1")], up=False)
        eventually(lambda: story(events, "hit") == ["arrived", "rerouted"])
        testbed.start(seconds=0.2)
        testbed.sleep(0.2)
        assert_intact(testbed.collect().flows)


def test_a_timeline_in_which_nothing_was_accepted_is_an_empty_run(emulator):
    workload = workload_of(chain(1, "h1"))
    result = Result(SUBSTRATE, (Decision(1, Rejection("no room")),), 0.0)
    played = emulator.call(play, script_of(workload, result, 0.1, timeline=True), Traffic())
    assert played.events == played.measurement.recording.flows == ()


@inside
def test_a_chain_that_moves_to_other_servers_and_paths_loses_nothing(testbed):
    first = placed("mover", "gw c1 a1 e1 h1", "h1 e1 h2", "h2 e1 a1 c1 gw")
    forms = [
        placed("mover", *legs)
        for legs in (
            ("gw c3 a2 e1 h1", "h1 e1 a2 e2 h3", "h3 e2 a1 c2 gw"),
            ("gw c4 a4 e4 h8", "h8", "h8 e4 a3 c1 gw"),
            ("gw c1 a1 e1 h1", "h1 e1 h2", "h2 e1 a1 c1 gw"),
        )
    ]
    with LiveNetwork(testbed, workload_of(first.request), lambda _: None) as network:
        network.arrive([first, placed("other", *LEFT)])
        rules = len(flows_in_switches(testbed))
        testbed.start()
        for form in forms:
            testbed.sleep(0.15)
            network.resize([form])
            assert testbed.slices["mover"] == form
        network.wait()
        assert len(flows_in_switches(testbed)) == rules
        assert_intact(testbed.collect().flows)


def test_a_virtual_network_grows_and_is_remapped_while_its_neighbour_runs(cli, tmp_path):
    def pair(key, **fields):
        ends = [{"id": "a", "cpu": 1}, {"id": "b", "cpu": 1}]
        return NetworkRequest(id=key, nodes=ends, links=[{"u": "a", "v": "b", "bw": 20}], **fields)

    resizes = [{"at": 0.4, "cpu": [1, 1], "bw": [40]}, {"at": 0.8, "cpu": [1, 5], "bw": [60]}]
    ring = Substrate(
        nodes=[{"id": node, "cpu": 6} for node in range(4)],
        links=[{"u": node, "v": (node + 1) % 4, "bw": 100} for node in range(4)],
    )
    requests = pair("steady", lifetime=1.5), pair("grows", lifetime=1.4, resizes=resizes)
    save_workload(NetworkWorkload(substrate=ring, requests=requests), tmp_path / "w.json")
    shared, moved = Placement((0, 1), ((0, 1),)), Placement((3, 2), ((3, 2),))
    decisions = Decision("steady", shared), Decision("grows", shared, (shared, moved))
    Result(ring, decisions, 0.0).save(tmp_path / "r.json")

    cli("emulate", "w.json", "--placement", "r.json", "--timeline", "--out", "run")
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert [(flow["lost"], flow["misrouted"]) for flow in summary["flows"]] == [(0, 0)] * 2
    grown = [each["kind"] for each in summary["events"] if each["subject"] == "grows"]
    assert grown == ["arrived", "resized", "resized", "left"]
    with gzip.open(tmp_path / "run/packets.csv.gz", "rt") as file:
        rows = [row for row in csv.DictReader(file) if row["request"] == "grows"]
    assert [int(row["seq"]) for row in rows] == list(range(len(rows)))
    early, late = np.histogram([float(row["sent"]) for row in rows], [0, 0.4, 1, 1.4])[0][::2]
    assert late > 1.5 * early > 0


def test_a_scheduled_fault_is_printed_and_is_no_error(cli, tmp_path):
    save_workload(workload_of(chain(7, "h1")), tmp_path / "w.json")
    options = "--placer", "bestfit", "--seconds", 0.6, "--link-down", "h1,e1@0.3"
    out = cli("emulate", "w.json", *options).stdout
    assert 0.3 <= float(re.search(r"([\d.]+) s: link e1,h1 down", out)[1]) < 0.3 + 2 * LONGEST_LAG
    assert "request 7 lost: no path with room leads around the link e1,h1" in out
