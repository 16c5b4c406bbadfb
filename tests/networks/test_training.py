import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from multiprocessing import Pipe
from pathlib import Path

import numpy as np
import pytest

import slicebed
from slicebed import AnalyticProbe, Calibration, SlicebedError
from slicebed.agent.networks.a3c import pool, train
from slicebed.agent.networks.a3c.learner import Learner
from slicebed.agent.networks.a3c.settings import A3cSettings
from slicebed.agent.networks.a3c.worker import serve
from slicebed.agent.training import TrainJob, Verdict
from slicebed.agent.weights import Weights, load_weights

PAIR = [1, 1], [(0, 1, 10)], {"lifetime": 2.5}


@pytest.fixture
def ring(build):
    """Pairs on a ring. They are best placed on neighbours, for a revenue equal to their cost."""
    return build(([50] * 24, [(n, (n + 1) % 24, 100) for n in range(24)]), *[PAIR] * 40)


@pytest.fixture
def job(tmp_path, ring):
    numbers = count()

    def make(agent="inds", *, updates, workers=1, workload=ring, options=(), out=None, **fields):
        options = {"updates": str(updates), "workers": str(workers), **dict(options)}
        out = tmp_path / (out or f"job{next(numbers)}")
        return TrainJob(agent, out, workload, options=options, **fields)

    return make


@pytest.fixture
def use_threads(monkeypatch):
    """Call this to have workers run as threads, which need not import torch again."""

    def work(connection):
        with connection, suppress(EOFError, ConnectionError):
            serve(connection)

    @contextmanager
    def worker():
        ours, theirs = Pipe()
        with ThreadPoolExecutor() as threads, ours:
            threads.submit(work, theirs)
            yield ours

    return lambda: monkeypatch.setattr(pool, "_worker", worker)


def untrained(agent, seed):
    return Weights(agent, Learner(agent, A3cSettings(), seed).network.arrays())


def same(one, other):
    return all(np.array_equal(array, other.arrays[name]) for name, array in one.arrays.items())


def workers():
    """Return the ids of this process's children that are training workers."""
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return [int(pid) for pid in children if "a3c" in Path(f"/proc/{pid}/cmdline").read_text()]


def ticks(pid):
    """Return the processor time of a process."""
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))


class Scripted:
    """Feedback that is due as often as `pattern` says, and gives every slice the same verdict."""

    calibration = Calibration()

    def __init__(self, pattern, verdict, on_judge=lambda: None):
        self.due, self.verdict, self.on_judge = iter(pattern).__next__, verdict, on_judge

    def judge(self, slices):
        self.on_judge()
        return [self.verdict] * len(slices)


@pytest.mark.parametrize("agent", ["inds", "a3c-gcn"])
def test_it_learns_to_place_pairs_on_neighbours(job, ring, tmp_path, use_threads, agent):
    def r2c(weights):
        weights.save(tmp_path / "weights")
        result = slicebed.place(ring, agent, weights=tmp_path / "weights")
        return slicebed.metrics(ring, result)["r2c"]

    use_threads()
    # Some random weights happen to favour neighbours; start from ones that do not.
    seed = next(seed for seed in range(20) if r2c(untrained(agent, seed)) < 0.6)
    assert r2c(train(job(agent, updates=100, seed=seed, options={"learning_rate": "0.01"}))) > 0.95


def test_equal_seeds_give_equal_weights_however_workers_are_scheduled(job, use_threads):
    first = train(job(updates=12, workers=2, workload=None, seed=5))
    assert not workers()
    use_threads()
    assert same(first, train(job(updates=12, workers=2, workload=None, seed=5)))
    assert not same(first, untrained("inds", 5))


def test_a_restored_learner_takes_the_same_steps():
    one, other = (Learner("inds", A3cSettings(), seed) for seed in (0, 1))
    first, second = np.random.default_rng(0).normal(size=(2, len(one.parameters))).astype("f")
    one.apply(first, 1.0)
    other.restore(one.state(), one.updates)
    assert not np.array_equal(one.parameters, Learner("inds", A3cSettings(), 0).parameters)
    for learner in (one, other):
        learner.apply(second.copy(), 1.0)
    assert np.array_equal(one.parameters, other.parameters)


def test_training_resumes_after_ctrl_c(job, use_threads):
    def interrupt(done, curve):
        if done > 0.5:
            raise KeyboardInterrupt

    use_threads()
    with pytest.raises(KeyboardInterrupt):
        train(job(updates=10, out="same", on_progress=interrupt))
    shares = []
    train(job(updates=10, out="same", on_progress=lambda done, curve: shares.append(done)))
    assert shares == [0.6, 0.7, 0.8, 0.9, 1]


def test_a_lost_worker_is_explained(job):
    def end_worker(done, curve):
        for pid in workers():
            os.kill(pid, signal.SIGKILL)

    with pytest.raises(SlicebedError, match="worker ended"):
        train(job(updates=10, on_progress=end_worker))


def test_workers_rest_while_packets_are_measured(job, ring):
    def watch():
        before = [ticks(pid) for pid in workers()]
        time.sleep(0.2)
        spent.append([ticks(pid) - each for pid, each in zip(workers(), before, strict=True)])

    spent = []
    feedback = Scripted([False, True] * 9, Verdict(True, 0.0, 0.0), watch)
    # Batches so large that a worker which was not waited for would still be at work.
    long = ring.replace(requests=[ring.requests[0].replace(id=n, arrival=n) for n in range(999)])
    train(job(updates=4, workers=2, workload=long, feedback=feedback, options={"batch": "999"}))
    assert np.shape(spent) == (2, 2)
    assert np.max(spent) <= 1


def test_verdicts_enter_the_learner_and_missing_ones_do_not(job):
    def run(verdict):
        each = job(updates=1, feedback=Scripted([True] * 3, verdict))
        return train(each), each.curve[0].reward

    (served, high), (lossy, low) = run(Verdict(True, 0, 0)), run(Verdict(False, 0, 0.5))
    assert low < high
    assert not same(served, lossy)

    shares = []
    with pytest.raises(StopIteration):
        train(
            job(
                updates=1,
                feedback=Scripted([True] * 3, None),
                on_progress=lambda done, _: shares.append(done),
            )
        )
    assert shares == [0] * 4


def test_fine_tuning_that_does_harm_is_thrown_away(job):
    workload = slicebed.draw_workload(preset="inds-table3", requests={"count": 12})
    shipped, options = load_weights(None, "inds"), {"learning_rate": "1", "fine_tuning": "1"}
    feedback = Scripted([True] * 9, Verdict(False, 0, 0.5))
    tuned = train(
        job(updates=5, workload=workload, start=shipped, feedback=feedback, options=options)
    )
    assert same(tuned, shipped)


def test_measured_training_stops_overfilling_a_slow_link(build, tmp_path, use_threads):
    use_threads()
    substrate = [50] * 3, [(0, 1, 100), (1, 2, 100)]
    workload = build(substrate, *[([1, 1], [(0, 1, 10)])] * 24)
    probe = AnalyticProbe(workload.substrate, Calibration(link_capacity={"0,1": 0.5}))

    def lossy(weights):
        decisions = slicebed.place(workload, "inds", weights=weights).decisions
        pairs = zip(workload.requests, decisions, strict=True)
        slices = [slicebed.Slice(request, d.outcome) for request, d in pairs if d.accepted]
        return sum(trace.lost > 0 for trace in probe.measure(slices, 1, 0))

    out = tmp_path / "tuned.safetensors"
    done = slicebed.train(
        "inds@workers=1", workload, out=out, measured=True, probe=probe, minutes=0.005
    )
    assert done.weights.calibration.link_capacity == pytest.approx({"0,1": 0.5, "1,2": 1}, rel=0.1)
    assert lossy(None) >= 5
    assert lossy(out) == 0
