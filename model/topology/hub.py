"""The topologies that ship in the TopoHub package, by name."""

from importlib.resources import files
from pathlib import Path

from slicebed.model.errors import InputError, suggestion


def topohub_files() -> dict[str, Path]:
    """Return the file of each TopoHub topology, by its name, such as "sndlib/polska"."""
    root = Path(str(files("topohub"))) / "data"
    paths = sorted(root.rglob("*.json"))
    return {path.relative_to(root).with_suffix("").as_posix(): path for path in paths}


def topohub_file(name: str) -> Path:
    """Return the file of "GROUP/NAME" or, where only one group has it, of "NAME" in any case."""
    known = topohub_files()
    matches = [key for key in known if f"/{key}".lower().endswith(f"/{name}".lower())]
    if len(matches) > 1:
        raise InputError(f"TopoHub has several of that name: {', '.join(matches[:5])}")
    if not matches:
        hint = suggestion(name, known if "/" in name else [key.split("/")[-1] for key in known])
        raise InputError(f"TopoHub has no such topology.{hint}")
    return known[matches[0]]
