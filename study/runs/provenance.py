"""What a result depends on: the versions of the libraries, and the code that decided."""

import ast
import hashlib
import platform
import sys
from collections.abc import Iterable, Iterator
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
    root = _root(placer)
    if root is None:
        return []
    found = []
    for name, module in sorted(sys.modules.copy().items()):
        path = Path(str(getattr(module, "__dict__", {}).get("__file__")))
        top = name.partition(".")[0]
        beside = path.is_relative_to(root / top) or path == root / f"{top}.py"
        if path.suffix == ".py" and (top == package or (beside and not _installed(top, root))):
            found.append(module)
    return found


def own_files(placer: type) -> list[Path]:
    """Return the source files of a user's placer, with those that it has yet to import."""
    package = placer.__module__.partition(".")[0]
    root = _root(placer)
    if root is None:
        return []
    files = [Path(str(module.__file__)) for module in own_modules(placer)]
    for file in files:
        for module in _imported(file, root):
            top = module.parts[0]
            if top == package or not _installed(top, root):
                forms = (root / module).with_suffix(".py"), root / module / "__init__.py"
                files += [form for form in forms if form not in files and form.is_file()]
    return sorted(files)


def _root(placer: type) -> Path | None:
    """Return the folder from which a user's placer was imported, if it has a file."""
    home: str | None = getattr(sys.modules.get(placer.__module__), "__file__", None)
    if home is None or placer.__module__.partition(".")[0] == "slicebed":
        return None
    return Path(home).parents[placer.__module__.count(".") + home.endswith("__init__.py")]


def _installed(package: str, root: Path) -> bool:
    return root.name in ("site-packages", "dist-packages") or package == "slicebed"


def _imported(file: Path, root: Path) -> Iterator[Path]:
    """Yield, as paths from `root`, the modules and packages that `file` may import at any time."""
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:  # The cell that imports it fails, and says why.
        return
    folders = file.relative_to(root).parts[:-1] if file.is_relative_to(root) else ()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start: list[str] = []
            if isinstance(node, ast.ImportFrom):
                start += folders[: len(folders) + 1 - node.level] if node.level else ()
                start += node.module.split(".") if node.module else ()
            for alias in node.names:
                module = Path(*start, *alias.name.split("."))
                yield from (module, *module.parents[:-1])
