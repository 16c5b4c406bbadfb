"""Intervals, pairing, and the rule by which claims are judged."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from slicebed.model.errors import InputError
from slicebed.study.intervals import Estimate, estimate
from slicebed.study.papers.claims import FAILS, HOLDS, UNCLEAR, verdict, within
from slicebed.study.results import Results
from slicebed.study.runs.cell import Run


@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=30, unique=True))
def test_the_interval_is_students(values):
    found, expected = estimate(values), stats.ttest_1samp(values, 0).confidence_interval(0.95)
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-6)


def test_few_runs_give_no_interval():
    assert [f"{estimate(values):.1f}" for values in ([], [2], [1, 3])] == ["–", "2.0", "2.0 ± 12.7"]
    assert estimate([2]).sign == 0


def results_of(scores):
    fixed = {"point": None, "status": "ok", "workload_file": ""}
    return Results(
        tuple(
            Run(workload=workload, placer=placer, seed=seed, values={"score": value}, **fixed)
            for (workload, placer), values in scores.items()
            for seed, value in enumerate(values)
        )
    )


def test_pairing_finds_what_the_spread_of_the_means_hides():
    luck = np.array([10.0, 50, 90, 30])
    results = results_of({("w", "a"): luck, ("w", "b"): np.add(luck[:3], [1.0, 1.1, 0.9])})
    assert results.mean("score", "a").margin > 50
    difference = results.difference("score", "b", "a")
    assert (difference.mean, difference.count, difference.sign) == (pytest.approx(1), 3, 1)


def test_a_misspelt_metric_is_an_error_and_one_left_out_is_not():
    results = results_of({("w", "a"): [1, 2]})
    with pytest.raises(InputError, match=r"unknown metric 'scroe'\. Did you mean 'score'"):
        results.mean("scroe", "a")
    assert results.mean("path_length", "a").count == 0


def test_across_workloads_further_seeds_do_not_narrow_the_interval():
    results = results_of({("v", "a"): [1] * 20, ("w", "a"): [3] * 20})
    assert results.mean("score", "a") == estimate([1, 3])


def test_a_claim_can_hold_fail_or_stay_open():
    above, below, near = Estimate(2, 1, 9), Estimate(-2, 1, 9), Estimate(0.5, 1, 9)
    assert verdict([above, above]) == HOLDS
    assert verdict([above, near, below]) == FAILS
    assert verdict([above, near]) == verdict([estimate([])]) == UNCLEAR
    assert [within([below], tolerance) for tolerance in (4, 2, 0.5)] == [HOLDS, UNCLEAR, FAILS]
