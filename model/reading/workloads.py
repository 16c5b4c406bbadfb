"""Loading a workload."""

from pathlib import Path
from typing import Any

from slicebed.model.errors import InputError
from slicebed.model.parsing.document import read_document
from slicebed.model.parsing.records import checked, unknown_word
from slicebed.model.parsing.source import collector_paused, naming
from slicebed.model.topology.graph import check_size
from slicebed.model.workload import WORKLOADS, ChainWorkload, NetworkWorkload, Workload
lazy from slicebed.model.reading.shorthand import write_out  # The generators are slow to import.

WorkloadSource = Workload | Path | str
"""A workload, or the path of one."""

_SHORTHAND_KEYS = ["preset", "seed", "types"]


def load_workload(path: Path | str, seed: int | None = None) -> Workload:
    """Return the workload in a JSON or YAML file, gzipped or not.

    `seed` replaces the file's own seed for whatever the file leaves to be drawn.
    """
    path = Path(path)
    with naming(path), collector_paused():
        document = read_document(path)
        _check_outline(document)
        if not _is_written_out(document):
            document = write_out(document, path.parent, seed)
        name = Path(path.name.removesuffix(".gz")).stem
        return checked(WORKLOADS[document["kind"]], {"name": name} | document)


def as_workload(source: WorkloadSource) -> Workload:
    """Return the workload that a caller gave, be it as a path."""
    return load_workload(source) if isinstance(source, Path | str) else source


def draws_requests(path: Path | str) -> bool:
    """Whether the file gives its requests as a distribution, so that each seed gives others."""
    with naming(path):
        return isinstance(read_document(Path(path)).get("requests", {}), dict)


def _check_outline(document: dict[str, Any]) -> None:
    """Refuse unknown keys at the top, and lists past a limit, before any work is spent on them."""
    keys = [*(ChainWorkload.model_fields | NetworkWorkload.model_fields), *_SHORTHAND_KEYS]
    if "decisions" in document:
        raise InputError("this is a result, and a workload is needed")
    if "nodes" in document and "substrate" not in document:
        raise InputError("this is a topology; `slicebed workload` draws a workload on it")
    for key in document:
        if key not in keys:
            raise InputError(unknown_word("key", key, keys))
    if document.get("preset") is None:
        for key in ("kind", "substrate", "requests"):
            if document.get(key) is None:
                raise InputError(f"{key!r} is missing")
    if str(document.get("kind", "chains")) not in WORKLOADS:
        raise InputError(unknown_word("kind", str(document["kind"]), list(WORKLOADS)))
    match document:
        case {"substrate": {"nodes": list(nodes), "links": list(links)}}:
            check_size(len(nodes), len(links))


def _is_written_out(document: dict[str, Any]) -> bool:
    match document:
        case {"substrate": {"nodes": _}, "requests": list(requests)}:
            needed = {"id", "vnfs" if document.get("kind") == "chains" else "nodes"}
            return document.keys().isdisjoint(_SHORTHAND_KEYS) and all(
                isinstance(request, dict) and request.keys() >= needed for request in requests
            )
    return False
