"""The tables of a run on the testbed: short for the terminal, or whole for the report."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from slicebed.emulation.recording import FlowRecord, Recording
from slicebed.emulation.summary import FlowSummary, Summary, Verdict
from slicebed.model.placement import Rejection
from slicebed.model.requests import NetworkRequest
from slicebed.model.result import Result
from slicebed.model.workload import Workload
from slicebed.study.tables import Badge, Cell, Table, Tone

_MOST_ROWS = 40
_MOST_NAMES = 30
_TONES: dict[Verdict, Tone] = {"met": "good", "borderline": "plain", "idle": "plain"}


def badge(verdict: Verdict) -> Badge:
    return Badge(verdict, _TONES.get(verdict, "bad"))


def milliseconds(seconds: float | None) -> str:
    return "–" if seconds is None else f"{seconds * 1e3:,.2f}"


def run_together(values: Iterable[object]) -> str:
    """List values in order, with repeats counted, as in `h1×3 h4`."""
    counted = ((value, len(list(run))) for value, run in groupby(values))
    return " ".join(f"{value}×{times}" if times > 1 else str(value) for value, times in counted)


def hops(record: FlowRecord) -> int:
    """Count the substrate links under a virtual link."""
    return len(record.slice.placement.paths[record.link or 0]) - 1


def flow_table(summary: Summary, recording: Recording, whole: bool = False) -> Table:
    """Return a row for each chain or virtual link.

    Unless it is to be `whole`, the table has fewer columns, and only the worst virtual links.
    """
    if summary.kind == "chains":
        return _chain_table(summary, whole)
    flows = list(zip(summary.flows, recording.flows, strict=True))
    note = ""
    if not whole and len(flows) > _MOST_ROWS:
        note = f"These are the worst {_MOST_ROWS} of {len(flows):,}; the report has them all."
        flows = sorted(flows, key=lambda pair: _badness(pair[0]), reverse=True)[:_MOST_ROWS]
    names = ["Network", "Link", "Hosts", "Hops", "Bandwidth", "Mean (ms)", "p99 (ms)"]
    names += [*_count_names(whole), "Loss (%)", "Verdict"]
    rows = [_link_row(flow, record, whole) for flow, record in flows]
    caption = "Each virtual link, with its measured one-way delay and its packets."
    return Table(names, "lll".ljust(len(names) - 1, "r") + "l", rows, caption, note)


def _badness(flow: FlowSummary) -> tuple[bool, float, float]:
    return flow.verdict == "broken", flow.lost / max(flow.sent, 1), flow.measured_mean or 0


def _count_names(whole: bool) -> list[str]:
    return ["Requested", "Sent", "Delivered", "Lost"] if whole else ["Sent", "Lost"]


def _counts(flow: FlowSummary, whole: bool) -> list[str]:
    apart = flow.requested, flow.sent, flow.delivered, flow.lost
    return [f"{count:,.0f}" for count in (apart if whole else (flow.sent, flow.lost))]


def _link_row(flow: FlowSummary, record: FlowRecord, whole: bool) -> list[Cell]:
    request = record.slice.request
    assert isinstance(request, NetworkRequest)
    link = request.links[flow.link or 0]
    return [
        str(flow.request),
        f"{link.u}–{link.v}",
        " → ".join(map(str, flow.hosts)),
        str(hops(record)),
        f"{link.bw:g}",
        milliseconds(flow.measured_mean),
        milliseconds(flow.measured_p99),
        *_counts(flow, whole),
        f"{100 * flow.lost / flow.sent:.2f}" if flow.sent else "–",
        badge(flow.verdict),
    ]


def _chain_table(summary: Summary, whole: bool) -> Table:
    rows: list[list[Cell]] = []
    for flow in summary.flows:
        chain = flow.chain
        assert chain is not None
        bounds = "" if chain.percentile is None else f"p{chain.percentile:g}≤"
        delays = chain.model, flow.measured_mean, flow.measured_p99, chain.estimated
        rows.append(
            [
                str(flow.request),
                *([flow.type] if whole else []),
                run_together(flow.hosts),
                run_together(flow.rates),
                f"{bounds}{chain.deadline * 1e3:.5g}",
                *map(milliseconds, delays),
                *(_counts(flow, whole) if whole else [f"{flow.lost:,}"]),
                f"{chain.late:,}",
                badge(flow.verdict),
            ]
        )
    texts = ["Chain", *(["Type"] if whole else []), "Hosts", "Rates"]
    numbers = ["Deadline", "Model", "Mean", "p99", "Estimate"]
    numbers += [*(_count_names(whole) if whole else ["Lost"]), "Late"]
    note = (
        "Rates are in packets/s and delays in ms. Mean and p99 are measured, and vary widely in a "
        "short run. So the verdict is on the estimate of the long run: the model's delay plus the "
        "measured excess over ideal VNFs."
    )
    align = "l" * len(texts) + "r" * len(numbers) + "l"
    return Table([*texts, *numbers, "Verdict"], align, rows, "Each chain that ran.", note)


def rejection_table(workload: Workload, result: Result, whole: bool = False) -> Table:
    """Return a row for each reason, with the requests that were rejected for it."""
    types = {request.id: getattr(request, "type", "") for request in workload.requests}
    rejected = defaultdict(list)
    for decision in result.decisions:
        if isinstance(decision.outcome, Rejection):
            rejected[decision.outcome.reason, types[decision.id]].append(str(decision.id))
    groups = sorted(rejected.items(), key=lambda group: -len(group[1]))
    most_rows, most_names = (None, None) if whole else (_MOST_ROWS, _MOST_NAMES)
    rows = []
    for (reason, kind), names in groups[:most_rows]:
        shown = names[:most_names]
        listed = ", ".join(shown + ["…"] * (len(shown) < len(names)))
        rows.append([f"{len(names):,} {kind}".strip(), listed, reason])
    note = "The report has the other reasons." if len(rows) < len(groups) else ""
    caption = "The rejected requests, by reason."
    return Table(["Rejected", "Requests", "Reason"], "lll", rows, caption, note)
