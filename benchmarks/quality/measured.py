"""Hidden faults: what training on the model, on packets and on both does about them. Needs root.

Each agent is trained on one drawn workload, and judged on the testbed with other requests.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import slicebed
from slicebed.agent.registry import find_placer

WAYS = {"analytic": False, "measured": "only", "both": True}
UNSEEN = 1_000


def scenario(agent: str, seed: int) -> tuple[slicebed.Workload, slicebed.Calibration]:
    if find_placer(agent).kind == "chains":
        faults = slicebed.Calibration(server_speed={"h2": 0.8, "h5": 0.7})
        return slicebed.draw_workload(preset="saddqn", seed=seed), faults
    # The requests stay, so that the links are full when the packets run.
    workload = slicebed.draw_workload(
        "waxman:40:61",
        preset="inds-table3",
        seed=seed,
        substrate={"cpu": (200, 500), "bw": (100, 200)},
        requests={"count": 150, "bw": (5, 15)},
    )
    links = np.random.default_rng(seed).choice(len(workload.substrate.links), 6, replace=False)
    shares = {workload.substrate.link_name(link): 0.4 for link in links}
    return workload, slicebed.Calibration(link_capacity=shares)


def findings(run: slicebed.Emulation, faults: slicebed.Calibration) -> Iterator[str]:
    summary = run.summary
    failed = [flow for flow in summary.flows if flow.verdict in ("missed", "lossy")]
    yield f"{summary.totals.accepted} accepted, {len(failed)} of {len(summary.flows)} flows fail"
    if run.workload.kind == "chains":
        met = {flow.request for flow in summary.flows if flow.verdict == "met"}
        served = sum(request.priority for request in run.workload.requests if request.id in met)
        bound = slicebed.priority_bound(run.workload, faults)
        yield f"priority served {served:g} of at most {bound}"
    true = faults.server_speed | faults.link_capacity
    if found := summary.calibration.server_speed | summary.calibration.link_capacity:
        error = max(abs(found.get(name, 1) / true.get(name, 1) - 1) for name in found | true)
        yield f"calibration off by {error:.2%} at most"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", choices=["saddqn", "inds", "inds-beam"])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--minutes", type=float, default=1.0, help="of each training")
    given = parser.parse_args()

    for seed in given.seeds:
        workload, faults = scenario(given.agent, seed)
        unseen = slicebed.draw_like(workload, UNSEEN + seed)
        for way in given.ways:
            with tempfile.TemporaryDirectory() as folder:
                weights = Path(folder, "weights") if WAYS[way] else None  # Else the shipped ones.
                if weights:
                    slicebed.train(
                        given.agent,
                        workload,
                        out=weights,
                        measured=WAYS[way],
                        faults=faults,
                        minutes=given.minutes,
                        seed=seed,
                    )
                run = slicebed.emulate(
                    unseen,
                    given.agent,
                    weights=weights,
                    faults=faults,
                    seconds=1 if workload.kind == "chains" else 3,
                    out=Path(folder, "run"),
                )
            print(f"seed {seed}, {way}: {'; '.join(findings(run, faults))}", flush=True)


if __name__ == "__main__":
    main()
