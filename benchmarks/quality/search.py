"""`python -m benchmarks.quality.search`: what each part of `inds-beam` adds, on unseen graphs."""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from slicebed.agent.networks.search.inds_beam import AGENT
from slicebed.agent.networks.search.network import initial_weights
from slicebed.agent.weights import Weights
from slicebed.api.place import place
from slicebed.model.cost import network_revenue
from slicebed.model.generate import preset
from slicebed.model.metrics import metrics
from slicebed.model.workload import Workload
from slicebed.study.intervals import estimate

_VIRNE, _INDS = preset("virne"), preset("inds-table3")
# No graph here is one that training draws. Each load makes `beam` turn some requests away.
SCENARIOS = (
    preset("virne-geant"),
    preset("virne-brain"),
    _VIRNE.with_requests(arrival_rate=0.22),
    _VIRNE.on("topohub:sndlib/germany50").with_requests(arrival_rate=0.04),
    _VIRNE.on("topohub:sndlib/ta2").with_requests(arrival_rate=0.06, bw=(5, 25), nodes=(3, 12)),
    _VIRNE.on("topohub:topozoo/TataNld").with_requests(arrival_rate=0.1, bw=(0, 30)),
    _VIRNE.on("topohub:topozoo/Surfnet").with_requests(arrival_rate=0.1, cpu=(5, 25), bw=(1, 10)),
    _INDS,
    _INDS.on("topohub:topozoo/Uninett2010", cpu=(100, 500), bw=(100, 400)),
    _INDS.on("topohub:sndlib/pioro40", cpu=(200, 800), bw=(50, 300)),
)
THRESHOLDS = (1.25, 1.75, 2.5, 3.5)  # in multiples of a workload's mean revenue
FIRST_SEED = 100


class Score(NamedTuple):
    acceptance: float
    long_term_r2c: float
    revenue: float
    seconds: float


def score(workload: Workload, placer: str, weights: Path | None = None) -> Score:
    result = place(workload, placer, weights=weights)
    found = metrics(workload, result)
    return Score(*(found[name] for name in Score._fields[:3]), result.decide_seconds)


def variants(
    workloads: Sequence[Workload], weights: Path | None, untrained: Path
) -> Iterator[tuple[str, list[Score]]]:
    """Yield each variant's scores, `beam` first and the trained `inds-beam` last."""

    @cache
    def scores(placer: str, file: Path | None = None) -> list[Score]:
        return [score(workload, placer, file) for workload in workloads]

    yield "`beam`", scores(_beam(64))
    yield "`inds`", scores("inds")
    width = 64
    while _mean(scores(_beam(width))).seconds < _mean(scores(AGENT, weights)).seconds:
        width += 32
    yield f"`beam`, given the time (width {width})", scores(_beam(width))

    limited = {times: [_with_threshold(w, times) for w in workloads] for times in THRESHOLDS}
    best = max(THRESHOLDS, key=lambda times: _mean(limited[times]).acceptance)
    yield f"`beam`, best threshold ({best:g} × mean revenue)", limited[best]
    in_hindsight = list(map(max, scores(_beam(64)), *limited.values(), strict=True))
    yield "`beam`, each workload's best threshold", in_hindsight
    yield "`inds-beam`, untrained", scores(AGENT, untrained)
    yield "`inds-beam`", scores(AGENT, weights)


def _beam(width: int) -> str:
    return f"beam@width={width}"


def _with_threshold(workload: Workload, times: float) -> Score:
    limit = times * fmean(map(network_revenue, workload.requests))
    return score(workload, f"beam@max_cost={limit}")


def _mean(scores: Sequence[Score]) -> Score:
    return Score(*map(fmean, zip(*scores, strict=True)))


def table(rows: dict[str, list[Score]], requests: int) -> Iterator[str]:
    """Yield Markdown: means, then paired differences with 95 % intervals."""
    beam, *_, trained = rows.values()
    yield (
        "| Placer | Acceptance | `long_term_r2c` | Acceptance over `beam` | `long_term_r2c` over "
        "`beam` | Revenue over `beam` | Lead of `inds-beam` in acceptance | ms a request |"
    )
    yield "| --- " * 8 + "|"
    for name, scores in rows.items():
        mean = _mean(scores)
        gains = [_paired(scores, beam, field, lambda a, b: a / b - 1) for field in range(3)]
        cells = (
            f"{mean.acceptance:.3f}",
            f"{mean.long_term_r2c:.3f}",
            *(f"{estimate(gain):+.1%}" if scores != beam else "" for gain in gains),
            f"{estimate(_paired(trained, scores, 0, lambda a, b: a - b)):+.3f}",
            f"{1e3 * mean.seconds / requests:.2f}",
        )
        yield f"| {name} | {' | '.join(cells)} |"


def _paired(
    mine: list[Score], other: list[Score], field: int, compare: Callable[[float, float], float]
) -> list[float]:
    return [compare(a[field], b[field]) for a, b in zip(mine, other, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="workloads of each scenario")
    parser.add_argument("--weights", type=Path, help="in place of the shipped ones")
    given = parser.parse_args()
    if given.seeds < 1:
        parser.error("--seeds is 1 or more")
    # Each workload has a seed of its own, so that no two share their requests.
    workloads = [s.draw(seed) for seed, s in enumerate(SCENARIOS * given.seeds, FIRST_SEED)]
    with tempfile.TemporaryDirectory() as folder:
        untrained = Path(folder, "untrained.safetensors")
        Weights(AGENT, initial_weights(0)).save(untrained)
        rows = dict(variants(workloads, given.weights, untrained))
    print(*table(rows, len(workloads[0].requests)), sep="\n")


if __name__ == "__main__":
    main()
