"""A paper's claims, each judged by one rule from the measured runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from slicebed.study.intervals import Estimate
from slicebed.study.measures import Measure
from slicebed.study.results import Results
from slicebed.study.tables import Badge, Table

HOLDS = Badge("holds", "good")
FAILS = Badge("does not hold", "bad")
UNCLEAR = Badge("not shown")


@dataclass(frozen=True)
class Claim:
    """What a paper says at `source`, what was measured, and whether the two agree."""

    source: str
    statement: str
    measured: str
    verdict: Badge


def verdict(margins: Iterable[Estimate]) -> Badge:
    """Judge a claim that all of `margins` are positive."""
    signs = {margin.sign for margin in margins}
    return FAILS if -1 in signs else HOLDS if signs == {1} else UNCLEAR


def within(misses: Iterable[Estimate], tolerance: float) -> Badge:
    """Judge a claim that all of `misses` are zero, give or take `tolerance`."""
    return verdict(Estimate(tolerance - abs(miss.mean), miss.margin, miss.count) for miss in misses)


def above(winner: str, others: Iterable[str]) -> list[tuple[str, str]]:
    """Pair `winner` with each of the others, as (higher, lower)."""
    return [(winner, other) for other in others if other != winner]


def below(winner: str, others: Iterable[str]) -> list[tuple[str, str]]:
    """Pair each of the others with `winner`, as (higher, lower)."""
    return [(lower, higher) for higher, lower in above(winner, others)]


def descending(*placers: str) -> list[tuple[str, str]]:
    """Pair each placer with the next, as (higher, lower)."""
    return list(pairwise(placers))


def ordering(
    results: Results,
    source: str,
    statement: str,
    measure: Measure,
    pairs: Sequence[tuple[str, str]],
) -> Claim:
    """Judge that the first of each pair scores higher, on every workload, averaged over sizes."""
    named = [name for name in results.placers if any(name in pair for pair in pairs)]
    margins, rankings = [], []
    for workload in results.workloads:
        part = results.where(workload)
        margins += [part.difference(measure.key, *pair) for pair in pairs]
        means = {name: part.mean(measure.key, name, measure.scale) for name in named}
        ranked = sorted((n for n in named if means[n].count), key=lambda n: -means[n].mean)
        ranking = ", ".join(f"{name} {means[name].mean:{measure.spec}}" for name in ranked)
        rankings.append(f"{ranking} on {workload}" if len(results.workloads) > 1 else ranking)
    return Claim(source, statement, f"{measure.label}: {'; '.join(rankings)}.", verdict(margins))


def claims_table(claims: Sequence[Claim]) -> Table:
    return Table(
        ["Where", "The paper claims", "We measure", "Verdict"],
        "llll",
        [[claim.source, claim.statement, claim.measured, claim.verdict] for claim in claims],
        "A claim holds if the 95% interval of every difference that it implies lies on its side, "
        "and does not hold if one lies wholly on the other. Otherwise the runs do not show it. "
        "Rankings are of means over all numbers of requests.",
    )
