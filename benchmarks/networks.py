"""InDS, its baselines, and the environment in which it trains."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import slicebed
from benchmarks.harness import Row, command_row, processor_time
from slicebed.agent.networks.environment import NetworkEnv

PLACERS = ("nrm", "mwf", "dpga", "a3c-gcn", "inds")
STEPS = 10_000


def run(scale: int) -> Iterator[Row]:
    count = 1_000 * scale
    workload = slicebed.draw_workload(preset="inds-test", requests={"count": count})
    for placer in PLACERS:
        seconds = slicebed.place(workload, placer).decide_seconds
        against = None if placer == PLACERS[0] else f"place, {PLACERS[0]}"
        yield Row(f"place, {placer}", seconds, count, "request", against)

    with TemporaryDirectory() as folder:
        path, out = Path(folder, "workload.json"), Path(folder, "result.json")
        slicebed.save_workload(workload, path)
        for placer in PLACERS:
            arguments = "place", path, "--placer", placer, "--out", out.with_stem(placer)
            yield command_row(f"slicebed place, {placer}", *arguments, count=count, unit="request")

    env = NetworkEnv(slicebed.draw_workload(preset="virne", requests={"count": count}))
    seconds = processor_time(partial(_play, env, STEPS * scale))
    yield Row("NetworkEnv on WX100, random hosts", seconds, STEPS * scale, "step")


def _play(env: NetworkEnv, steps: int) -> None:
    env.reset(seed=0)
    for luck in np.random.default_rng(0).random(steps).tolist():
        (allowed,) = env.action_masks().nonzero()
        # Rejection comes last, and is drawn only when it stands alone.
        if env.step(allowed[int(luck * (len(allowed) - 1))])[2]:
            env.reset()
