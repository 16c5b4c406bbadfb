"""Users' own VNFs: functions that pass, change or drop a frame.

Every VNF host may import this, so it needs little beyond the standard library.
"""

import importlib.util
import inspect
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from slicebed.emulation.vnf import Function
from slicebed.model.errors import InputError, suggestion

if TYPE_CHECKING:
    from slicebed.model.workload import Workload


def load(spec: str) -> Function:
    """Run the file of `FILE.py:FUNCTION` afresh, so that each VNF has its own global variables."""
    file, _, name = spec.rpartition(":")
    path = Path(file)
    module_spec = importlib.util.spec_from_file_location(f"slicebed_vnf_{path.stem}", path)
    if module_spec is None or module_spec.loader is None:
        raise InputError(f"{spec}: name a function as FILE.py:FUNCTION")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    sys.modules[module_spec.name] = module = importlib.util.module_from_spec(module_spec)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {path}: {type(error).__name__}: {error}") from None
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if name not in functions:
        raise InputError(f"{path} has no function {name!r}.{suggestion(name, functions)}")
    return cast(Function, functions[name])


def checked_functions(options: Iterable[str], workload: Workload) -> dict[str, str]:
    """Check each `NAME=FILE.py:FUNCTION`, and return the functions by the names of their VNFs."""
    functions = {}
    for option in options:
        if workload.kind != "chains":
            raise InputError(f"--vnf {option}: virtual networks have no VNFs")
        names = sorted({vnf.name for request in workload.requests for vnf in request.vnfs})
        name, spec = _split(option, names)
        if name in functions:
            raise InputError(f"--vnf gives {name} two functions")
        file, _, function = spec.rpartition(":")
        functions[name] = f"{Path(file).expanduser().absolute()}:{function}"
        try:
            inspect.signature(load(functions[name])).bind(b"")
        except TypeError:
            raise InputError(f"{spec} must take one argument, the frame as bytes") from None
    return functions


def _split(option: str, names: list[str]) -> tuple[str, str]:
    """Split off the VNF's name, which may itself hold an equals sign."""
    if "=" not in option or ":" not in option:
        raise InputError(f"--vnf takes NAME=FILE.py:FUNCTION, not {option!r}")
    matching = [name for name in names if option.startswith(f"{name}=")]
    if not matching:
        typed = option.partition("=")[0]
        hint = suggestion(typed, names) or f" Its VNFs include {', '.join(names[:8])}."
        raise InputError(f"--vnf: the workload has no VNF named {typed!r}.{hint}")
    name = max(matching, key=len)
    return name, option.removeprefix(f"{name}=")
