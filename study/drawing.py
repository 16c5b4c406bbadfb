"""Pictures of a substrate, with the slices that run on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.spatial import KDTree

from slicebed.model.errors import InputError
from slicebed.model.files import write_file
from slicebed.model.placement import Placement, Slice
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Floats
from slicebed.model.substrate import Substrate
from slicebed.study import layout, style

FORMATS = ("png", "pdf", "svg")
_MOST_NAMED = 130
_MOST_DRAWN_APART = 24
_SHAPES = {"server": "s", "switch": "o", "gateway": "D"}


@dataclass(frozen=True, eq=False)
class Plan:
    """Where each node is drawn. `points` has shape (nodes, 2), within 1 across and `height` up."""

    points: Floats
    height: float
    tiered: bool


def plan(substrate: Substrate) -> Plan:
    """Put a data centre in tiers, and any other graph at its coordinates or by its distances."""
    graph = layout.adjacency(len(substrate.nodes), substrate.graph.ends)
    tiers = layout.in_tiers(graph, substrate.graph.is_server)
    if tiers is not None:
        return Plan(tiers * (1, 0.32 / tiers[:, 1].max()), 0.32, tiered=True)
    known = np.array([(node.x, node.y) for node in substrate.nodes], dtype=float)
    points = layout.at_coordinates(graph, known)
    if points is None:
        points = layout.by_distance(graph)
    size = np.ptp(points, axis=0)
    height = float(np.clip(size[1] / (size[0] or 1), 0.2, 0.62))
    centred = points - points.min(axis=0) - size / 2
    scale = max(size[0], size[1] / height) or 1
    return Plan(centred / scale + (0.5, height / 2), height, tiered=False)


def links_crossed(placement: Placement, substrate: Substrate) -> set[int]:
    """Return the positions of the links that a slice uses."""
    between = substrate.graph.arc_between
    return {between[hop] // 2 for path in placement.paths for hop in pairwise(path)}


def group_of_type(chain_type: str) -> str:
    """Name the chains of a type, which share a colour."""
    return chain_type or "chain"


def group_of(held: Slice) -> str:
    """Name the slices that share a colour with this one."""
    if isinstance(held.request, ChainRequest):
        return group_of_type(held.request.type)
    return "virtual network"


def _draw_slices(
    axes: Axes, substrate: Substrate, slices: Sequence[Slice], where: Plan, groups: Sequence[str]
) -> None:
    """Run each slice beside the others on a link or, if they are many, one band for each group."""
    ends = where.points[substrate.graph.ends]
    along = ends[:, 1] - ends[:, 0]
    across = along[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    apart = len(slices) <= _MOST_DRAWN_APART and len(groups) > 1
    bands = Counter(
        (link, groups.index(group_of(held)), index if apart else 0)
        for index, held in enumerate(slices)
        for link in links_crossed(held.placement, substrate)
    )
    crossing = np.zeros(len(ends))
    for (link, *_), count in bands.items():
        crossing[link] += count
    each = min(1.9, 9 / max(crossing.max(initial=0), 1))  # In points of width for one slice.
    segments, widths, colours, taken = [], [], [], -crossing / 2
    for (link, group, _), count in sorted(bands.items()):
        shift = (taken[link] + count / 2) * each / (72 * style.FULL_WIDTH)
        taken[link] += count
        segments.append(ends[link] + shift * across[link])
        widths.append(max(0.5, each * count * (0.72 if apart else 1)))
        colours.append(style.look(group).colour)
    axes.add_collection(LineCollection(segments, linewidths=widths, colors=colours, zorder=2))


def _closest(points: Floats) -> float:
    """Return how near two nodes come, across or up, as a share of the picture's width."""
    return float(KDTree(points).query(points, k=[2], p=np.inf)[0].min())


def _draw_nodes(axes: Axes, substrate: Substrate, slices: Sequence[Slice], where: Plan) -> None:
    hosting = {host for held in slices for host in held.placement.hosts}
    names = [style.label(node.label or node.id, 18) for node in substrate.nodes]
    row = int(np.unique(where.points[:, 1], return_counts=True)[1].max())
    inside = max(map(len, names)) <= 3 and _closest(where.points) > 0.029
    side = 19.0 if inside else min(9.0, 480 / row if where.tiered else 75 / len(names) ** 0.5)
    fills = np.array([style.BLACK if node in hosting else "white" for node in range(len(names))])
    for role, shape in _SHAPES.items():
        chosen = np.array([node.role == role for node in substrate.nodes])
        axes.scatter(
            where.points[chosen, 0],
            where.points[chosen, 1],
            s=max(side, 1.2) ** 2 * (0.8 if shape == "D" else 1),
            marker=shape,
            c=fills[chosen] if role == "server" else "#e6e9ec",
            edgecolors=style.GREY,
            linewidths=min(0.8, side / 8),
            zorder=3,
            clip_on=False,
        )
    if inside:
        for index, ((x, y), name) in enumerate(zip(where.points, names, strict=True)):
            colour = "white" if index in hosting else style.BLACK
            axes.text(x, y, name, size=7, ha="center", va="center_baseline", color=colour)
    elif len(names) <= _MOST_NAMED:
        _name_beside(axes, where, names, side)


def _name_beside(axes: Axes, where: Plan, names: Sequence[str], side: float) -> None:
    """Write each name on a side of its node that is still free, or not at all."""
    centres = where.points * 72 * style.FULL_WIDTH * 0.9  # In points, like all sizes here.
    boxes = [(x, y, side / 2, side / 2) for x, y in centres]
    for point, (x, y), name in zip(where.points, centres, names, strict=True):
        wide, high = 2.05 * len(name), 3.6
        right, up = wide + side / 2 + 2, high + side / 2 + 2
        for dx, dy in ((0, -up), (0, up), (right, 0), (-right, 0)):
            if all(
                abs(x + dx - a) > wide + w or abs(y + dy - b) > high + h for a, b, w, h in boxes
            ):
                boxes.append((x + dx, y + dy, wide, high))
                axes.annotate(
                    name,
                    point,
                    (dx, dy),
                    textcoords="offset points",
                    size=7,
                    ha="center",
                    va="center_baseline",
                    bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.4},
                    zorder=4,
                )
                break


def _keys(substrate: Substrate, groups: Sequence[str]) -> list[tuple[Artist, str]]:
    def mark(shape: str, face: str) -> Artist:
        return Line2D([], [], ls="", marker=shape, ms=7, mfc=face, mec=style.GREY, mew=0.8)

    roles = {node.role for node in substrate.nodes}
    keys: list[tuple[Artist, str]] = [
        (Line2D([], [], color=style.look(index).colour, linewidth=2.5), style.label(group, 20))
        for index, group in enumerate(groups[: len(style.COLOURS)])
    ]
    if groups:
        keys.append((mark("s", style.BLACK), "server in use"))
    if groups or len(roles) > 1:
        keys.append((mark("s", "white"), "idle server" if groups else "server"))
    others = [role for role in ("switch", "gateway") if role in roles]
    return keys + [(mark(_SHAPES[role], "#e6e9ec"), role) for role in others]


@style.styled()
def draw_substrate(
    substrate: Substrate, slices: Sequence[Slice] = (), title: str = "", where: Plan | None = None
) -> Figure:
    """Draw a substrate and the paths of `slices`, coloured by type."""
    where = where or plan(substrate)
    figure = Figure(figsize=(style.FULL_WIDTH, style.FULL_WIDTH * where.height + 0.6))
    axes = figure.add_subplot()
    ends = where.points[substrate.graph.ends]
    width = float(np.clip(15 / max(len(ends), 1) ** 0.5, 0.15, 0.9))
    colour = style.PALE if slices else "#9aa3ad"
    axes.add_collection(LineCollection(list(ends), linewidths=width, colors=colour, zorder=1))
    groups = sorted({group_of(held) for held in slices})
    _draw_slices(axes, substrate, slices, where, groups)
    _draw_nodes(axes, substrate, slices, where)
    margin = 0.0 if where.tiered else 0.05
    axes.set(xlim=(-margin, 1 + margin), ylim=(-0.025, where.height + 0.025), aspect="equal")
    axes.set_title(style.label(title, 100))
    axes.set_axis_off()
    if keys := _keys(substrate, groups):
        handles, texts = zip(*keys, strict=True)
        figure.legend(handles, texts, loc="outside lower center", ncols=min(len(keys), 7))
    return figure


def save_drawing(substrate: Substrate, path: Path | str, title: str = "") -> None:
    """Write a picture of `substrate` as PNG, PDF or SVG, by the ending of `path`."""
    path = Path(path)
    file_format = path.suffix.removeprefix(".").lower()
    if file_format not in FORMATS:
        raise InputError(f"{path}: a picture's name ends in .png, .pdf or .svg")
    write_file(path, style.export(draw_substrate(substrate, title=title), file_format))
