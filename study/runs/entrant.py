"""A placer entered in a study, with all that another machine needs to run it."""

import secrets
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from slicebed.agent.placer import Placer
from slicebed.agent.registry import (
    PLACERS,
    PlacerSpec,
    check_placer,
    find_placer,
    make_placer,
    spec_name,
    split_spec,
)
from slicebed.agent.weights import readable
from slicebed.model.workload import Workload
from slicebed.study.runs.provenance import digest, own_files
lazy from slicebed.agent.warming import load_helpers


@dataclass(frozen=True)
class WeightsFile:
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Entrant:
    """`name` is how reports call it. `fingerprint` changes with its options, weights and code."""

    name: str
    spec: str
    fingerprint: str
    weights: WeightsFile | None = None
    own: type[Placer[Any]] | None = None
    only_on: str | None = None
    """The one workload that it can run, if not all."""

    def build(self, workload: Workload, seed: int) -> Placer[Any]:
        """Return a fresh placer. Its weights lie in a file on this machine while it is built."""
        if self.weights is None:
            return make_placer(self.spec, workload, None, seed, self.own)
        with tempfile.TemporaryDirectory(prefix="slicebed-") as folder:
            path = Path(folder, self.weights.name)
            path.write_bytes(self.weights.content)
            return make_placer(self.spec, workload, path, seed, self.own)


def enter(spec: PlacerSpec, example: Workload, name: str = "") -> Entrant:
    """Check a placer against a workload of the study.

    `NAME@weights=FILE` gives it weights, and `NAME@label=TEXT` another name in reports.
    """
    base, options = split_spec(spec_name(spec))
    name = name or options.pop("label", "").strip() or spec_name(spec).strip()
    path = Path(options.pop("weights")).expanduser() if "weights" in options else None
    bare = "@".join([base, *(f"{key}={value}" for key, value in options.items())])
    weights = None if path is None else WeightsFile(path.name, readable(path).read_bytes())

    own, sources = None, []
    if base in PLACERS:
        make_placer(bare, example, path)  # Also compiles its kernels once, for all local workers.
    else:
        own = find_placer(base) if isinstance(spec, str) else spec
        check_placer(own, base, example, options)
        load_helpers(example)  # Likewise.
        sources = _sources(own)
    fingerprint = digest([bare.encode(), weights.content if weights else b"", *sources])
    return Entrant(name, bare, fingerprint, weights, own)


def _sources(placer: type) -> list[bytes]:
    files = own_files(placer)
    if not files or "<locals>" in placer.__qualname__:
        # No file says what this class does, so no earlier result may stand in for it.
        return [secrets.token_bytes()]
    return [file.read_bytes() for file in files]
