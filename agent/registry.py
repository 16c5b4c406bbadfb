"""Finding placers and trainers by name. Each is imported only when it is asked for."""

import logging
import os
import pkgutil
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from slicebed.agent.placer import Context, Placer
from slicebed.agent.weights import load_weights
from slicebed.model.errors import InputError, suggestion
from slicebed.model.workload import Workload
lazy from slicebed.agent.warming import load_helpers

PLACERS = {
    "saddqn": "slicebed.agent.chains.saddqn:Saddqn",
    "bestfit": "slicebed.agent.chains.bestfit:BestFit",
    "ddqn1": "slicebed.agent.chains.ddqn:Ddqn1",
    "ddqn2": "slicebed.agent.chains.ddqn:Ddqn2",
    "holu": "slicebed.agent.chains.holu:Holu",
    "inds-beam": "slicebed.agent.networks.search.inds_beam:IndsBeam",
    "beam": "slicebed.agent.networks.search.beam:Beam",
    "inds": "slicebed.agent.networks.inds:Inds",
    "a3c-gcn": "slicebed.agent.networks.inds:A3cGcn",
    "nrm": "slicebed.agent.networks.ranking:Nrm",
    "mwf": "slicebed.agent.networks.ranking:Mwf",
    "dpga": "slicebed.agent.networks.dpga:Dpga",
}
TRAINERS = {
    "saddqn": "slicebed.agent.chains.train:train",
    "ddqn1": "slicebed.agent.chains.train:train",
    "ddqn2": "slicebed.agent.chains.train:train",
    "inds-beam": "slicebed.agent.networks.search.train:train",
    "inds": "slicebed.agent.networks.a3c:train",
    "a3c-gcn": "slicebed.agent.networks.a3c:train",
}
DEFAULT = {"chains": "saddqn", "networks": "inds-beam"}
ENTRY_POINTS = "slicebed.placers"

type PlacerSpec = str | type[Placer[Any]]
"""A placer's class, or its name or `module:Class`, followed by any number of `@KEY=VALUE`."""


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """Split `NAME@KEY=VALUE@…` into the name and the options."""
    name, *pairs = spec.strip().split("@")
    options = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{spec}: write an option as {name}@KEY=VALUE")
        options[key] = value
    return name if ":" in name else name.lower(), options


def spec_name(spec: PlacerSpec) -> str:
    """How results name the placer."""
    return spec if isinstance(spec, str) else f"{spec.__module__}:{spec.__qualname__}"


def find_placer(name: str) -> type[Placer[Any]]:
    """Return the class of a built-in placer, an installed plug-in or `module:Class`."""
    if name in PLACERS:
        found = pkgutil.resolve_name(PLACERS[name])
    elif ":" in name:
        found = _import_own(name)
    else:
        plugins = {point.name.lower(): point for point in entry_points(group=ENTRY_POINTS)}
        if name not in plugins:
            names = [*PLACERS, *plugins]
            raise InputError(
                f"there is no placer {name!r}.{suggestion(name, names)} "
                f"Choose from {', '.join(names)}, or give your own as module:Class."
            )
        found = _import_own(f"{plugins[name].module}:{plugins[name].attr}")
    if not (isinstance(found, type) and issubclass(found, Placer)):
        raise InputError(f"{name} is not a subclass of slicebed.Placer")
    return found


def _import_own(name: str) -> object:
    """Import `module:Class` from the current folder too, as `python -m` would."""
    module, _, attribute = name.rpartition(":")
    file = Path(module if module.endswith(".py") else f"{module}.py").absolute()
    if os.fspath(file.parent) not in sys.path:
        sys.path.append(os.fspath(file.parent))
    try:
        is_file = module.startswith(".") or module.endswith(".py") or file.is_file()
        return attrgetter(attribute)(_import_file(file) if is_file else import_module(module))
    except (ImportError, AttributeError, SyntaxError, ValueError, OSError) as error:
        raise InputError(f"cannot load the placer {name}: {error}") from None


def _import_file(file: Path) -> ModuleType:
    """Import `file` under its own name, by which worker processes find it again."""
    file.stat()
    module = import_module(file.stem)
    origin = getattr(module, "__file__", None)
    if origin is None or not file.samefile(origin):
        raise ImportError(f"the name {file.stem} is taken by {origin or 'Python'}; rename the file")
    return module


def check_placer(
    placer: type[Placer[Any]], name: str, workload: Workload, options: Mapping[str, str]
) -> None:
    """Refuse a placer that cannot run `workload`, without building it."""
    if placer.kind not in (None, workload.kind):
        raise InputError(
            f"{name} places {placer.kind}, and this workload holds {workload.kind}; "
            f"try {DEFAULT[workload.kind]}"
        )
    if placer.__abstractmethods__:
        raise InputError(f"{name} has no method place(self, request, resources)")
    if options and not placer.takes_options:
        raise InputError(f"{name} takes no options")


def make_placer(
    spec: PlacerSpec | None,
    workload: Workload,
    weights: Path | None = None,
    seed: int = 0,
    own: type[Placer[Any]] | None = None,
) -> Placer[Any]:
    """Build a placer for one run of `workload`; by default, the best for its kind.

    `own` is the class that `spec` names, for a process that could not import it.
    """
    spec = spec or DEFAULT[workload.kind]
    name, options = split_spec(spec) if isinstance(spec, str) else (spec_name(spec), {})
    placer = own or (find_placer(name) if isinstance(spec, str) else spec)
    check_placer(placer, name, workload, options)
    if seed < 0:
        raise InputError(f"a seed is 0 or more, not {seed}")
    context = replace(Context.of(workload, seed), weights=weights, options=options)
    if name not in PLACERS:
        load_helpers(workload)
    elif weights is not None:
        if name not in TRAINERS:
            raise InputError(f"{name} does not learn, so it takes no weights")
        context = replace(context, calibration=load_weights(weights, name).calibration)
        _warn_of_other_substrate(context)
    return placer(context)


def _warn_of_other_substrate(context: Context) -> None:
    substrate, known = context.substrate, context.calibration
    links = {name for e in substrate.links for name in (f"{e.u},{e.v}", f"{e.v},{e.u}")}
    if known.server_speed.keys() - substrate.by_name or known.link_capacity.keys() - links:
        logging.getLogger("slicebed").warning(
            "%s was measured on another substrate; its speeds apply where names match.",
            context.weights,
        )
