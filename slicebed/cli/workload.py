"""`slicebed workload`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from slicebed.cli.topology import TOPOLOGY_HELP
from slicebed.model.errors import InputError
lazy from slicebed.api.workload import draw_workload
lazy from slicebed.model.files import check_output
lazy from slicebed.model.reading import load_workload
lazy from slicebed.model.workload import save_workload, summary

PRESET_HELP = (
    "For chains: saddqn, saddqn-16, saddqn-pinned, saddqn-departures, saddqn-p99. For networks: "
    "inds, inds-table3, inds-test, virne, virne-geant, virne-brain, virne-wx500."
)
_OWN = "file"


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def command(
    out: Annotated[Path, _option("WORKLOAD", "The JSON file to write; gzipped if it ends in .gz.")],
    topology: Annotated[str | None, typer.Argument(metavar="TOPOLOGY", help=TOPOLOGY_HELP)] = None,
    preset: Annotated[str | None, _option("NAME", PRESET_HELP)] = None,
    kind: Annotated[
        str | None, _option("KIND", "Without a preset: chains or networks.", "--kind")
    ] = None,
    written: Annotated[
        Path | None, _option("FILE", "Write out this hand-written workload instead.", "--from")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", min=0, help="0 by default.")] = None,
    requests: Annotated[int | None, _option("N", "How many requests to draw.")] = None,
    arrival_rate: Annotated[float | None, _option("RATE", "Requests per unit of time.")] = None,
    lifetime: Annotated[str | None, _option("MEAN", "The mean lifetime, or `never`.")] = None,
    cpu: Annotated[str | None, _option("LOW-HIGH", f"Servers' CPU, or `{_OWN}`.")] = None,
    bw: Annotated[str | None, _option("LOW-HIGH", f"Links' capacity, or `{_OWN}`.")] = None,
    servers: Annotated[int | None, _option("N", "Chains: servers to attach to a graph.")] = None,
    gateway: Annotated[str | None, _option("NODE", "Chains: where the gateway attaches.")] = None,
    percentile: Annotated[float | None, _option("P", "Chains: what deadlines bound.")] = None,
    pinned: Annotated[int | None, _option("N", "Chains: a VNF may use 1 server in N.")] = None,
    nodes: Annotated[str | None, _option("LOW-HIGH", "Networks: nodes in a request.")] = None,
    resized: Annotated[float | None, _option("SHARE", "Networks: requests that resize.")] = None,
) -> None:
    """Draw a seeded workload of chains or virtual networks, on any topology."""
    check_output(out, written, Path(topology) if topology else None)
    substrate = _given(cpu=cpu, bw=bw, servers=servers, gateway=gateway)
    traffic = _given(count=requests, arrival_rate=arrival_rate, lifetime=lifetime)
    traffic |= _given(percentile=percentile, pinned=pinned, nodes=nodes, resized=resized)
    if written is None:
        workload = draw_workload(
            topology,
            preset=preset,
            kind=kind,
            seed=seed or 0,
            substrate=substrate,
            requests=traffic,
        )
    elif topology or preset or kind or substrate or traffic:
        raise InputError("--from takes every setting but --seed from its file")
    else:
        workload = load_workload(written, seed)
    save_workload(workload, out)
    print(f"{out}: {summary(workload)}")


def _given(**options: object) -> dict[str, object]:
    """Return the options that were given, with None for those that switch a setting off."""
    off = {("cpu", _OWN), ("bw", _OWN), ("lifetime", "never")}
    given = {name: value for name, value in options.items() if value is not None}
    return {
        name: None if (name, str(value).lower()) in off else value for name, value in given.items()
    }
