"""What a result depends on: the versions of the libraries, and the code that decided."""

import hashlib
import platform
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

from slicebed import agent, model

_LIBRARIES = ("slicebed", "numpy", "scipy", "numba", "torch")


def digest(parts: Iterable[bytes]) -> str:
    """Return 16 hexadecimal digits that change when any part does."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part).digest())
    return whole.hexdigest()[:16]


@cache
def code_digest() -> str:
    """Fingerprint slicebed's model, placers and shipped weights, which a checkout can edit."""
    return digest(
        path.read_bytes()
        for part in (model, agent)
        for path in sorted(Path(part.__path__[0]).rglob("[!.]*"))
        if path.suffix in (".py", ".safetensors")
    )


@cache
def versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that take part in decisions."""
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def own_modules(placer: type) -> list[ModuleType]:
    """Return the loaded modules of a user's placer: its package, and the files beside that."""
    package = placer.__module__.partition(".")[0]
    home = getattr(sys.modules.get(placer.__module__), "__file__", None)
    if home is None or package == "slicebed":
        return []
    root = Path(home).parents[placer.__module__.count(".") + home.endswith("__init__.py")]
    found = []
    for name, module in sorted(sys.modules.copy().items()):
        path = Path(str(getattr(module, "__dict__", {}).get("__file__")))
        top = name.partition(".")[0]
        beside = path.is_relative_to(root / top) or path == root / f"{top}.py"
        installed = root.name in ("site-packages", "dist-packages") or top == "slicebed"
        if path.suffix == ".py" and (top == package or (beside and not installed)):
            found.append(module)
    return found
