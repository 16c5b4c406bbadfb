"""What every placer of chains must do, and how well the shipped ones do it."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from statistics import fmean

import pytest

from slicebed.agent.chains.scenarios import Family, draw_scenario
from slicebed.agent.online import REFUSED, run_online
from slicebed.agent.placer import Context
from slicebed.agent.registry import find_placer
from slicebed.api.place import place
from slicebed.model.bound import priority_bound
from slicebed.model.calibration import Calibration
from slicebed.model.delay import bounded_delay
from slicebed.model.errors import InputError
from slicebed.model.generate import preset
from slicebed.model.metrics import metrics
from slicebed.model.reading import load_workload
from slicebed.model.workload import Prices, save_workload

NAMES = ["saddqn", "bestfit", "ddqn1", "ddqn2", "holu"]


def accepted(workload, result):
    pairs = zip(workload.requests, result.decisions, strict=True)
    return [(request, decision.outcome) for request, decision in pairs if decision.accepted]


def priority_sum(workload, placer):
    return metrics(workload, place(workload, placer))["priority_sum"]


def calibrated(workload, name, calibration):
    context = replace(Context.of(workload), calibration=calibration)
    return run_online(workload, find_placer(name)(context))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("seed", range(4))
def test_chains_meet_their_deadlines_at_the_calibrated_speeds(name, seed):
    workload, known = draw_scenario(seed, Family(slow_servers=True, load=1.5))
    workload = workload.replace(requests=workload.requests[:60])
    links = {workload.substrate.link_name(link): 0.3 for link in (0, 3, 5)}
    known = known.replace(link_capacity=links, hop_overhead=2e-5)
    result, speeds = calibrated(workload, name, known), known.speeds(workload.substrate)
    assert not any(REFUSED in getattr(each.outcome, "reason", "") for each in result.decisions)
    assert accepted(workload, result)
    for request, placed in accepted(workload, result):
        real = replace(placed, rates=speeds[list(placed.hosts)] * placed.rates)
        overhead = known.hop_overhead * sum(len(path) - 1 for path in placed.paths)
        assert bounded_delay(request, real) + overhead <= request.deadline * (1 + 1e-9)


@pytest.mark.parametrize("name", [*NAMES, "saddqn@design=paper", "saddqn@allocator=bsagd"])
@pytest.mark.parametrize("deadline", [1e-4, 1e-12])
def test_an_impossible_deadline_is_rejected_with_that_reason(name, deadline):
    workload = preset("saddqn").with_requests(count=3).draw(1)
    first, *rest = workload.requests
    result = place(workload.replace(requests=[first.replace(deadline=deadline), *rest]), name)
    assert f"deadline of {deadline * 1e3:g} ms cannot be met" in result.decisions[0].outcome.reason
    assert all(decision.accepted for decision in result.decisions[1:])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "fields",
    [
        {"priority": 0},
        {"priority": 1e12},
        {"lifetime": 0},
        {"arrival": 5, "lifetime": 3},
        {"rate": 1e-3},
        {"deadline": 1e6},
        {"length": 20, "share": 0.001},
    ],
)
def test_unusual_requests_that_fit_are_accepted(star, chain, name, fields):
    free = Prices(watt=0, mips=0, mbps=0)
    workload = star([chain(**{"share": 0.01} | fields)] * 3, servers=8, horizon=2, prices=free)
    assert all(decision.accepted for decision in place(workload, name).decisions)


@pytest.mark.parametrize("name", NAMES)
def test_servers_out_of_reach_mean_rejection(star, chain, name):
    workload = star([chain()] * 2, bw=0)
    assert all("no path" in each.outcome.reason for each in place(workload, name).decisions)


@pytest.mark.parametrize("name", [*NAMES, "saddqn@design=paper"])
def test_a_server_behind_a_link_of_no_capacity_is_passed_over(name):
    workload = preset("saddqn").with_requests(count=12).draw(1)
    links = [e.replace(bw=0) if "h1" in (e.u, e.v) else e for e in workload.substrate.links]
    workload = workload.replace(substrate=workload.substrate.replace(links=links))
    assert all(decision.accepted for decision in place(workload, name).decisions)


@pytest.mark.parametrize("name", ["saddqn", "bestfit"])
def test_free_cpu_is_not_handed_out_by_the_server(name):
    workload = preset("saddqn").draw(1)
    free = workload.replace(prices=Prices(mips=0))
    assert priority_sum(free, name) >= 0.95 * priority_sum(workload, name)


def test_a_chain_too_long_for_bsagd_is_rejected_with_that_reason(star, chain):
    (decision,) = place(star([chain(13, share=0.001)]), "bestfit@allocator=bsagd").decisions
    assert "up to 12 VNFs, not 13" in decision.outcome.reason


def test_saddqn_comes_within_one_per_cent_of_the_bound():
    workloads = [preset("saddqn").draw(seed) for seed in range(12)]
    assert fmean(priority_sum(w, "saddqn") / priority_bound(w) for w in workloads) >= 0.993


def test_saddqn_beats_bestfit_where_vnfs_name_their_servers():
    family = Family(pinning="names", departures=False, horizon=True, load=1.8)
    workloads = [draw_scenario(seed, family)[0] for seed in range(5)]
    assert fmean(priority_sum(w, "saddqn") / priority_sum(w, "bestfit") for w in workloads) >= 1.03


def test_the_network_is_what_decides():
    workload = preset("saddqn").with_requests(count=200).draw(1)
    assert priority_sum(workload, "saddqn@network=untrained") < priority_sum(workload, "saddqn")


def test_under_light_load_saddqn_accepts_all_and_keeps_servers_off():
    workload = preset("saddqn-16").with_requests(count=30).draw(2)
    placed = accepted(workload, place(workload, "saddqn"))
    assert len(placed) == 30
    assert len({host for _, each in placed for host in each.hosts}) <= 3


def test_known_slow_servers_cost_no_more_than_their_lost_capacity():
    known = Calibration(server_speed={"h2": 0.8, "h5": 0.7})
    workload = preset("saddqn").draw(4)
    # The same 7.5 servers' worth, as eight that are all a little smaller.
    smaller = [
        request.replace(vnfs=[v.replace(link_pps=v.link_pps * 7.5 / 8) for v in request.vnfs])
        for request in workload.requests
    ]
    reached = metrics(workload, calibrated(workload, "saddqn", known))["priority_sum"]
    assert reached >= 0.985 * priority_bound(workload.replace(requests=smaller))


@pytest.mark.parametrize(("name", "figure_5"), [("ddqn1", (50, 22, 0)), ("ddqn2", (50, 50, 0))])
def test_the_flavours_accept_by_type_about_what_the_paper_shows(name, figure_5):
    workload = preset("saddqn").draw(1)
    counts = Counter(request.type for request, _ in accepted(workload, place(workload, name)))
    assert [counts[f"SFC{n}"] for n in (1, 2, 3)] == pytest.approx(figure_5, abs=4)


def test_paper_weights_do_not_serve_another_number_of_servers(star, chain):
    with pytest.raises(InputError, match="none ship for 3"):
        place(star([chain()], servers=3), "saddqn@design=paper")


def test_placing_does_not_import_torch():
    script = (
        "import sys, slicebed; slicebed.place(slicebed.draw_workload(preset='saddqn'));"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_example_placer_runs_from_the_command_line(cli, root, tmp_path):
    workload = preset("saddqn-pinned").with_requests(count=12).draw(1)
    save_workload(workload, tmp_path / "chains.json")
    own = f"{root / 'examples' / 'own_placer.py'}:Fullest"
    assert "12 of 12" in cli("place", "chains.json", "--placer", own, "--out", "r.json").stdout


@pytest.mark.parametrize(
    ("name", "least"),
    [("fattree8-150-s1", 290), ("fattree8-200-s1", 0.99), ("fattree16-200-pinned-s1", 355)],
)
def test_an_outside_check_confirms_the_priority_sum(shared, referee, tmp_path, name, least):
    path = shared / "workloads" / f"{name}.json.gz"
    place(load_workload(path)).save(tmp_path / "result.json")
    verdict = referee(path, tmp_path / "result.json")
    assert verdict["priority_sum"] >= least * (verdict["priority_bound"] if least < 1 else 1)


def test_a_few_early_requests_with_long_lives_foretell_no_shortage(root):
    workload = load_workload(root / "examples/own_topology/chains.yaml")
    assert all(decision.accepted for decision in place(workload, "saddqn").decisions)
