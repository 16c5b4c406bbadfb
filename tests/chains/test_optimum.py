"""The offline optimum, and the placers against it."""

import numpy as np
import pytest

from slicebed.agent.chains.optimum import offline_optimum
from slicebed.api.place import place
from slicebed.model.bound import priority_bound
from slicebed.model.errors import InputError
from slicebed.model.generate import preset
from slicebed.model.metrics import metrics


def test_it_packs_what_the_best_worth_first_would_not(star, chain):
    requests = [chain(share=0.6, priority=7), *[chain(share=0.45, priority=5)] * 2]
    optimum = offline_optimum(star(requests, servers=1))
    assert optimum.priority_sum == 10
    assert [each.accepted for each in optimum.result.decisions] == [False, True, True]


def test_it_reuses_what_a_chain_leaves_behind(star, chain):
    requests = [chain(share=0.9, lifetime=life, priority=2) for life in (2, 5, 1, None)]
    assert offline_optimum(star(requests, servers=1)).priority_sum == 6


def test_where_links_bind_it_is_only_a_bound(star, chain):
    optimum = offline_optimum(star([chain()] * 3, bw=9))
    assert (optimum.priority_sum, optimum.result) == (3, None)


def test_no_placer_passes_it_and_saddqn_comes_near(star, chain):
    shares = []
    for rng in map(np.random.default_rng, range(16)):
        requests = [
            chain(2, rng.uniform(0.03, 0.15), priority=int(rng.integers(1, 4))) for _ in range(20)
        ]
        workload = star(requests, horizon=20)
        optimum = offline_optimum(workload)
        best = metrics(workload, optimum.result)["priority_sum"]
        assert best == optimum.priority_sum <= priority_bound(workload)
        reached = [
            metrics(workload, place(workload, name))["priority_sum"]
            for name in ("saddqn", "bestfit", "ddqn2", "holu")
        ]
        assert max(reached) <= best
        shares.append(reached[0] / best)
    assert np.mean(shares) >= 0.9


def test_a_large_workload_is_refused_at_once():
    with pytest.raises(InputError, match="50,000 choices"):
        offline_optimum(preset("saddqn").draw(1))
