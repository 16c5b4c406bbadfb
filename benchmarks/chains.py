"""The placers, allocators and environments for chains."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, command_row, processor_time
from slicebed.agent.chains.environment import CandidateEnv, ChainEnv
from slicebed.api.place import place
from slicebed.model.bsagd import bsagd_rates
from slicebed.model.generate import preset
from slicebed.model.ledger import Ledger
from slicebed.model.sizing import Sizer
from slicebed.model.sizing_routes import Routes, fit_chain, sizing_problem
from slicebed.model.sizing_whole import EXACT, least_cost_rates
from slicebed.model.workload import ChainWorkload, save_workload

PLACERS = ("bestfit", "saddqn", "ddqn1", "ddqn2", "holu")


def run(scale: int) -> Iterator[Row]:
    # Ten times the requests come at the same load, since they leave again.
    usual = preset("saddqn-16")
    longer = usual.with_requests(count=300 * scale, arrivals="poisson", lifetime=340)
    workload = (usual if scale == 1 else longer).draw(1)
    assert isinstance(workload, ChainWorkload)
    large = preset("saddqn").on("fattree:16").with_requests(count=300 * scale)
    crowded = {"horizon": 30_000}  # With a shortage in sight, saddqn searches for every candidate.
    cases = [
        ("16 servers", workload, PLACERS),
        (
            "16 servers, named",
            (usual if scale == 1 else longer).with_requests(pinned=4).draw(1),
            PLACERS[:2],
        ),
        ("1,024 servers", large.draw(1).replace(**crowded), PLACERS[:2]),
        (
            "1,024 servers, named",
            large.with_requests(pinned=4).draw(1).replace(**crowded),
            PLACERS[:2],
        ),
    ]
    for size, requests, placers in cases:
        for placer in placers:
            seconds, count = place(requests, placer).decide_seconds, len(requests.requests)
            against = None if placer == "bestfit" else f"bestfit, {size}"
            yield Row(f"{placer}, {size}", seconds, count, "request", against)
    yield from _allocators(workload, 150 * scale)
    for kind in (ChainEnv, CandidateEnv):
        yield _steps(kind(workload), scale)
    with tempfile.TemporaryDirectory() as folder:
        path, count = Path(folder) / "chains.json", 150 * scale
        save_workload(preset("saddqn").with_requests(count=count).draw(1), path)
        arguments = "place", path, "--out", Path(folder) / "result.json"
        yield command_row("slicebed place", *arguments, count=count, unit="request")


def _allocators(workload: ChainWorkload, count: int) -> Iterator[Row]:
    """Size the same routed chains with both allocators."""
    sizer, rng = Sizer(Ledger(workload).resources), np.random.default_rng(1)
    problems = []
    for request in workload.requests[:count]:
        chain = sizer.chain(request)
        hosts = np.sort(rng.choice(sizer.network.servers[:3], len(request.vnfs)))
        posed, rates = (sizer.network, chain, sizer.money, hosts), np.empty(len(hosts))
        routes = Routes(*fit_chain(*posed, EXACT, rates)[1])
        problems.append((sizing_problem(*posed, routes), rates))
    published = processor_time(lambda: [bsagd_rates(*each) for each in problems], 2)
    yield Row("BSAGD", published, count, "chain")
    exact = processor_time(lambda: [least_cost_rates(p, EXACT, rates) for p, rates in problems])
    yield Row("exact allocator", exact, count, "chain", "BSAGD")


def _steps(env: ChainEnv, episodes: int) -> Row:
    """Time whole episodes of random placements among those that the mask allows."""
    rng, seconds, steps = np.random.default_rng(1), 0.0, 0
    env.reset()  # loads the kernels
    for _ in range(episodes):
        env.reset()
        over, began = False, time.process_time()
        while not over:
            mask = env.action_masks()
            allowed = mask[:-1].nonzero()[0]
            action = allowed[int(rng.random() * len(allowed))] if len(allowed) else len(mask) - 1
            over, steps = env.step(action)[2], steps + 1
        seconds += time.process_time() - began
    return Row(f"{type(env).__name__}, 16 servers", seconds, steps, "step")
