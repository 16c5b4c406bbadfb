"""The experiment of the SADDQN paper, Section 5: its Figs. 4–8 and its claims."""

from slicebed.model.generate import PAPER_TYPES, preset
from slicebed.model.topology.fattree import fat_tree_for
from slicebed.study import measures, summaries
from slicebed.study.charts import Chart, Panel
from slicebed.study.intervals import Estimate
from slicebed.study.measures import ACCEPTANCE, COST_PER_ACCEPTED, POWER_COST, Measure
from slicebed.study.papers.claims import Claim, above, below, ordering, verdict, within
from slicebed.study.papers.experiment import Experiment
from slicebed.study.results import Results
from slicebed.study.runs.cell import Requests, Trial

DEFAULT, SADDQN, DDQN1, DDQN2, HOLU = "saddqn (default)", "SADDQN", "DDQN1", "DDQN2", "Holu"
LITERAL = "SADDQN (paper's network)"
PLACERS = {
    DEFAULT: "saddqn",
    SADDQN: "saddqn@allocator=bsagd",
    DDQN1: "ddqn1",
    DDQN2: "ddqn2",
    HOLU: "holu",
    LITERAL: "saddqn@design=paper@allocator=bsagd",
}
REQUESTS = {8: (30, 60, 90, 120, 150, 180), 16: (60, 120, 180, 240, 300, 360)}
"""The numbers of requests, by number of servers."""

_RIVALS = (DDQN1, DDQN2, HOLU)
_BY_TYPE = {"8 servers": 150, "16 servers": 300}
_LIGHT_LOAD = {"8 servers": 30, "16 servers": 60}
_DEADLINES = {kind.name: kind.deadline * 1e3 for kind in PAPER_TYPES}
_FIGURE_5 = {SADDQN: (50, 50, 36), LITERAL: (50, 50, 36), DDQN2: (50, 50, 0), DDQN1: (50, 22, 0)}
_TOLERANCE = 5
"""Requests of one type. The paper shows a single draw, so its counts are matched loosely."""


def experiment(seeds: range) -> Experiment:
    """Return the paper's experiment, with fresh requests for each seed."""
    trials = [
        Trial(f"{servers} servers", count, seed, Requests.of(scenario.draw(seed)))
        for servers, counts in REQUESTS.items()
        for count in counts
        for scenario in [preset("saddqn").on(fat_tree_for(servers)).with_requests(count=count)]
        for seed in seeds
    ]
    return Experiment(
        title="The SADDQN paper, repeated",
        citation="D. Xiao, S. Chen, W. Ni, J. Zhang, A. Zhang and R. Liu, “A Sub-Action Aided Deep "
        "Reinforcement Learning Framework for Latency-Sensitive Network Slicing”, Computer "
        "Networks, 2022. doi:10.1016/j.comnet.2022.109279",
        method="Chains of the paper's three types (its Tables 2 and 3) arrive in equal numbers and "
        "random order at fat-trees of 8 and 16 servers, and never leave. Each method decides them "
        "online, with the shipped weights. Delays are the model's exact means.",
        caveats=[
            f"The paper's methods are slicebed's implementations of them. {SADDQN} is slicebed's "
            f"network with rates from the paper's BSAGD. {LITERAL} also has the paper's state "
            "vector and network, which fit one number of servers; its weights are for 8."
        ],
        settings=[],
        placers=PLACERS,
        trials=trials,
        measures=(
            ACCEPTANCE,
            measures.PRIORITY_SUM,
            measures.BOUND_SHARE,
            COST_PER_ACCEPTED,
            POWER_COST,
            measures.TIME,
        ),
        first_figure=4,
        charts=charts,
        claims=claims,
        only_on={LITERAL: "8 servers"},
    )


def _type_panels(
    results: Results, counts: dict[str, int], metric: str, label: str, scale: float = 1.0
) -> list[Panel]:
    panels = []
    for workload, count in counts.items():
        part = results.where(workload, count)
        series = {
            placer: [part.mean(f"{metric}[{kind}]", placer, scale) for kind in _DEADLINES]
            for placer in part.placers
        }
        marks = list(_DEADLINES.values()) if metric == "mean_delay" else []
        title = f"{workload}, {count} requests"
        panels.append(Panel(list(_DEADLINES), series, label, "Service type", title, marks))
    return panels


def charts(results: Results) -> list[Chart]:
    """Return Figs. 4–8."""

    def curves(name: str, caption: str, measure: Measure) -> Chart:
        panels = summaries.sweep_panels(results, measure, "Requests")
        return Chart(name, caption, "lines", panels, results.placers, wide=True)

    def bars(name: str, caption: str, panels: list[Panel], mark: str = "") -> Chart:
        return Chart(name, caption, "bars", panels, results.placers, mark_label=mark, wide=True)

    return [
        curves("fig04_acceptance", "Acceptance ratio.", ACCEPTANCE),
        bars(
            "fig05_accepted_by_type",
            "Accepted requests of each type. SFC1 has the highest priority and SFC3 the lowest.",
            _type_panels(results, _BY_TYPE, "accepted", "Accepted requests"),
        ),
        bars(
            "fig06_delay",
            "Mean end-to-end delay, at a load light enough for each method to accept every type.",
            _type_panels(results, _LIGHT_LOAD, "mean_delay", "Mean delay (ms)", 1e3),
            "deadline",
        ),
        curves("fig07_cost", "Traffic and CPU cost of an accepted request.", COST_PER_ACCEPTED),
        curves("fig08_power_cost", "Operational cost of the servers that are on.", POWER_COST),
    ]


def _shifted(found: Estimate, by: float, sign: int = 1) -> Estimate:
    return Estimate(sign * (found.mean - by), found.margin, found.count)


def _counts(part: Results, placer: str) -> tuple[list[Estimate], str]:
    counts = [part.mean(f"accepted[{kind}]", placer) for kind in _DEADLINES]
    return counts, " / ".join(f"{count:.1f}" for count in counts)


def _claims_by_type(results: Results) -> list[Claim]:
    part = results.where("8 servers", _BY_TYPE["8 servers"])
    found = []
    for placer, published in _FIGURE_5.items():
        counts, text = _counts(part, placer)
        statement = (
            f"Of 150 requests on 8 servers, {placer} accepts {' / '.join(map(str, published))} by "
            f"type (matched within {_TOLERANCE})."
        )
        misses = map(_shifted, counts, published, strict=True)
        found.append(Claim("Fig. 5", statement, text, within(misses, _TOLERANCE)))
    counts, text = _counts(part, HOLU)
    even = sum(count.mean for count in counts) / len(counts)
    alike = within((_shifted(count, even) for count in counts), _TOLERANCE)
    statement = f"Holu accepts about as many of each type (within {_TOLERANCE} of their mean)."
    return [*found, Claim("Fig. 5", statement, text, alike)]


def _claims_on_delay(results: Results) -> list[Claim]:
    part = results.where("8 servers", _LIGHT_LOAD["8 servers"])

    def slack(placer: str, beyond: float = 0.0) -> list[Estimate]:
        """How much of each deadline a placer leaves unused, in ms, less `beyond`."""
        return [
            _shifted(part.mean(f"mean_delay[{kind}]", placer, 1e3), deadline - beyond, -1)
            for kind, deadline in _DEADLINES.items()
        ]

    def unused(*placers: str) -> str:
        listed = (
            f"{placer} " + " / ".join(f"{e.mean:.1f}" if e.count else "–" for e in slack(placer))
            for placer in placers
        )
        return f"Deadline left unused by type (ms), on 8 servers: {'; '.join(listed)}."

    closer = [
        part.difference(f"mean_delay[{kind}]", SADDQN, rival)
        for kind in _DEADLINES
        for rival in _RIVALS
    ]
    early = [margin for rival in _RIVALS for margin in slack(rival, 2.0)]
    return [
        Claim(
            "Fig. 6",
            "SADDQN's delay is the closest to the deadline, for every type.",
            unused(SADDQN, *_RIVALS),
            verdict(closer),
        ),
        Claim(
            "Fig. 6",
            "The other methods beat every deadline by a few milliseconds (read as 2 or more).",
            unused(*_RIVALS),
            verdict(early),
        ),
    ]


def claims(results: Results) -> list[Claim]:
    """Judge what the paper's Section 5.3 says of its figures."""
    best, least = above(SADDQN, _RIVALS), below(SADDQN, _RIVALS)
    second = below(HOLU, (DDQN1, DDQN2))
    return [
        ordering(results, "Fig. 4", "SADDQN accepts the most requests.", ACCEPTANCE, best),
        ordering(
            results.where("8 servers"),
            "Fig. 4",
            "It does so with the paper's own network, on 8 servers.",
            ACCEPTANCE,
            above(LITERAL, _RIVALS),
        ),
        ordering(results, "Fig. 4", "DDQN2 accepts more than DDQN1.", ACCEPTANCE, [(DDQN2, DDQN1)]),
        *_claims_by_type(results),
        *_claims_on_delay(results),
        ordering(results, "Fig. 7", "A request costs least with SADDQN.", COST_PER_ACCEPTED, least),
        ordering(results, "Fig. 7", "Holu costs less than both DDQNs.", COST_PER_ACCEPTED, second),
        ordering(results, "Fig. 8", "SADDQN has the lowest operational cost.", POWER_COST, least),
        ordering(results, "Fig. 8", "Holu's is lower than both DDQNs'.", POWER_COST, second),
    ]
