"""InDS, its baselines and a fixed rule, on the same drawn workloads."""

import argparse

import numpy as np

import slicebed
from slicebed.agent.networks.embedding import Embedding
from slicebed.agent.networks.features import Features
from slicebed.model.generate import preset
from slicebed.study.intervals import estimate

SCENARIOS = ("inds-test", "inds-table3", "virne")


class FixedRule(slicebed.Placer[slicebed.NetworkRequest]):
    """InDS with a formula on its inputs in place of the actor, to show what training adds."""

    def __init__(self, context: slicebed.Context) -> None:
        super().__init__(context)
        self._features = Features(context.substrate, context.calibration)

    def place(
        self, request: slicebed.NetworkRequest, resources: slicebed.Resources
    ) -> slicebed.Outcome:
        embedding = Embedding(request, resources, self._features)
        while not embedding.complete:
            if not embedding.allowed.any():
                return embedding.dead_end()
            seen = embedding.observe()
            r2c, congestion, nearness = seen["fit"].T
            score = r2c * (1 - congestion) + 0.3 * (nearness + seen["substrate"][:, 1])
            gain = embedding.assign(int(np.where(embedding.allowed, score, -1).argmax()))
            if isinstance(gain, slicebed.Rejection):
                return gain
        return embedding.placement()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(1, 1 + parser.parse_args().seeds)
    drawn = [[preset(name).draw(seed) for seed in seeds] for name in SCENARIOS]
    print("Acceptance / long-term revenue to cost", *SCENARIOS, sep=" | ")
    for placer in ("nrm", "mwf", "dpga", "a3c-gcn", "inds", FixedRule):
        cells = []
        for workloads in drawn:
            runs = [slicebed.metrics(each, slicebed.place(each, placer)) for each in workloads]
            found = (estimate(run[key] for run in runs) for key in ("acceptance", "long_term_r2c"))
            cells.append(" / ".join(f"{each:.2f}" for each in found))
        print(placer if isinstance(placer, str) else "fixed rule", *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
