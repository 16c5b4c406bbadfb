"""Loading and drawing workloads, and loading topologies in each format."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import yaml

from benchmarks.harness import Row, command_row, processor_time
from slicebed.api.workload import draw_workload
from slicebed.model.reading import load_workload
from slicebed.model.topology.load import load_topology
from slicebed.model.workload import save_workload

REQUESTS = 1_000
NODES = 1_000
"""The usual sizes. The largest graph of the Topology Zoo has under 1,000 nodes."""


def run(scale: int) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        yield from _workloads(Path(name), REQUESTS * scale)
        yield from _topologies(Path(name), NODES * scale)


def _workloads(folder: Path, count: int) -> Iterator[Row]:
    def timed(name: str, work: Callable[[], object], against: str | None = None) -> Row:
        return Row(name, processor_time(work), count, "request", against)

    def command(name: str, *arguments: str | Path) -> Row:
        return command_row(name, *arguments, count=count, unit="request")

    for kind, preset in (("chains", "saddqn"), ("networks", "virne")):
        path = folder / f"{kind}.json"
        draw = partial(draw_workload, preset=preset, requests={"count": count})
        yield timed(f"draw {kind}", draw)
        save_workload(draw(), path)
        unchecked = f"json.loads of {kind}"
        yield timed(unchecked, partial(json.loads, path.read_bytes()))
        yield timed(f"load {kind}, JSON", partial(load_workload, path), unchecked)
        options = ["--preset", preset, "--requests", str(count), "--out", str(path)]
        yield command(f"slicebed workload, {kind}", "workload", *options)
        yield command(f"slicebed validate, {kind}", "validate", path)

    listed, traced = folder / "listed.yaml", folder / "traced.yaml"
    document = json.loads((folder / "chains.json").read_bytes())
    listed.write_text(yaml.dump(document, Dumper=getattr(yaml, "CDumper", yaml.Dumper)))
    yield timed("load chains, YAML", partial(load_workload, listed))
    rows = [f"{each['arrival']},{each['type']},{each['rate']}" for each in document["requests"]]
    (folder / "trace.csv").write_text("\n".join(["arrival,type,rate", *rows]))
    traced.write_text("{preset: saddqn, requests: trace.csv}")
    yield timed("load chains, CSV trace", partial(load_workload, traced))


def _topologies(folder: Path, nodes: int) -> Iterator[Row]:
    graph = nx.barabasi_albert_graph(nodes, 2, seed=0)
    nx.set_edge_attributes(graph, 1_000.0, "bw")
    for axis, step in (("x", 1), ("y", 37)):
        nx.set_node_attributes(graph, {node: node * step % 101 for node in graph}, axis)

    def timed(name: str, work: Callable[[], object], against: str | None = None) -> Row:
        return Row(name, processor_time(work), nodes, "node", against)

    for name, write, read in (
        ("GML", nx.write_gml, nx.read_gml),
        ("GraphML", nx.write_graphml, nx.read_graphml),
    ):
        path = folder / f"graph.{name.lower()}"
        write(graph, path)
        yield timed(f"networkx reads {name}", partial(read, path))
        yield timed(f"load {name}", partial(load_topology, path), f"networkx reads {name}")
    for name, text in _other_formats(graph).items():
        (folder / name).write_text(text)
        yield timed(f"load {name}", partial(load_topology, folder / name))
    for name, option in (("--json", ["--json"]), ("picture", ["--out", str(folder / "a.png")])):
        arguments = ["topology", str(folder / "graph.gml"), *option]
        yield command_row(f"slicebed topology, {name}", *arguments, count=nodes, unit="node")


def _other_formats(graph: nx.Graph) -> dict[str, str]:
    def nodes(pattern: str) -> str:
        return "".join(pattern.format(n, **place) for n, place in graph.nodes(data=True))

    def links(pattern: str) -> str:
        return "".join(pattern.format(n, u, v) for n, (u, v) in enumerate(graph.edges))

    return {
        "node-link JSON": json.dumps(nx.node_link_data(graph, edges="edges")),
        "BRITE": f"Nodes: ( {len(graph)} )\n"
        + nodes("{} {x} {y} 2 2 -1 RT_NODE\n")
        + f"Edges: ( {len(graph.edges)} )\n"
        + links("{} {} {} 1.0 0.1 1000.0 -1 -1 E_RT U\n"),
        "SNDlib native": "NODES (\n"
        + nodes("N{} ( {x} {y} )\n")
        + ")\nLINKS (\n"
        + links("L{} ( N{} N{} ) 1000.0 0 0 0 ( )\n")
        + ")\n",
        "SNDlib XML": "<network><networkStructure><nodes>"
        + nodes('<node id="N{}"><coordinates><x>{x}</x><y>{y}</y></coordinates></node>')
        + "</nodes><links>"
        + links('<link id="L{}"><source>N{}</source><target>N{}</target></link>')
        + "</links></networkStructure></network>",
    }
