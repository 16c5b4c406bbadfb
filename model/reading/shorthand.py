"""Writing out what a hand-written workload only names: preset, topology, distribution or trace."""

from pathlib import Path
from typing import Any

from pydantic import Field

from slicebed.model.errors import InputError
from slicebed.model.generate.chains import PAPER_TYPES, ChainTraffic, ChainType
from slicebed.model.generate.presets import starting_point
from slicebed.model.generate.ranges import Seed
from slicebed.model.generate.scenario import Scenario
from slicebed.model.generate.substrates import SubstrateSettings, equip
from slicebed.model.parsing.records import checked
from slicebed.model.parsing.source import naming, typed_path
from slicebed.model.reading.listed import complete_request
from slicebed.model.reading.trace import read_trace
from slicebed.model.schema import Many, Record
from slicebed.model.substrate import Substrate


class _Shorthand(Record):
    """The keys that steer the writing out, and are no part of the workload."""

    preset: str | None = None
    seed: Seed = 0
    types: Many[ChainType] = Field(default=PAPER_TYPES, min_length=1)


def write_out(document: dict[str, Any], folder: Path, seed: int | None) -> dict[str, Any]:
    """Return a workload's fields with every node and request listed. Paths start at `folder`."""
    fields = {key: value for key, value in document.items() if key not in _Shorthand.model_fields}
    shorthand = checked(_Shorthand, {key: document[key] for key in document.keys() - fields.keys()})
    seed = shorthand.seed if seed is None else seed
    scenario = starting_point(shorthand.preset, fields.get("kind"))
    if "types" in document:
        scenario = scenario.with_requests(types=shorthand.types)
    built = _substrate(fields.pop("substrate", None), scenario, seed, folder)
    drawn = _requests(fields.pop("requests", None), scenario, built["substrate"], seed, folder)
    return {"kind": scenario.kind} | scenario.rules() | built | drawn | fields


def _substrate(given: Any, scenario: Scenario, seed: int, folder: Path) -> dict[str, Any]:
    if isinstance(given, dict) and given.keys() & {"nodes", "links"}:
        return {"substrate": checked(Substrate, given, "substrate")}
    if not isinstance(given, str | dict | None):
        raise InputError("substrate: expected a topology's name, its settings, or nodes and links")
    settings = {"topology": given} if isinstance(given, str) else given or {}
    changed = checked(SubstrateSettings, dict(scenario.substrate) | settings, "substrate")
    with naming("substrate"):
        equipped = equip(changed, scenario.kind, seed, folder)
    return {"substrate": equipped.substrate, "description": str(equipped)}


def _requests(
    given: Any, scenario: Scenario, substrate: Substrate, seed: int, folder: Path
) -> dict[str, Any]:
    traffic = scenario.requests
    types = traffic.types if isinstance(traffic, ChainTraffic) else ()
    if isinstance(given, str):
        return {"requests": read_trace(typed_path(given, folder), scenario.kind, types)}
    if isinstance(given, list):
        requests = []
        for number, request in enumerate(given):
            with naming(f"requests[{number}]"):
                requests.append(complete_request(request, number, types))
        return {"requests": requests}
    if not isinstance(given, dict | None):
        raise InputError("requests: expected a list, a distribution, or the path of a CSV trace")
    return scenario.with_requests(**given or {}).draw_requests(substrate, seed)
