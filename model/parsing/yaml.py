"""YAML, built from the parser's events so that limits hold while it is read.

Only null and whole numbers are converted. Other words stay text until a record gives them a type,
so `1e-3` is a number where one is needed, and `NO`, `1.10`, `1:30` and `007` can be names.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.parsing.source import too_deep

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_WORDS = {"": None, "~": None, "null": None} | {
    word: float(word.replace(".", "")) for word in (".inf", "+.inf", "-.inf", ".nan")
}


@dataclass
class _Collection:
    """A list or mapping that is being read. A mapping's keys and values alternate in `items`."""

    anchor: str | None
    is_mapping: bool
    values_before: int
    items: list[Any] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)
    height: int = 1

    def add(self, value: Any, height: int) -> None:
        if self.is_mapping and len(self.items) % 2 == 0:
            if height:
                raise InputError("a key must be a word, not a list or mapping")
            value = str(value)
            if value in self.keys:
                raise InputError(f"the key {value!r} appears twice")
            self.keys.add(value)
        self.items.append(value)
        self.height = max(self.height, height + 1)

    def finish(self) -> Any:
        if not self.is_mapping:
            return self.items
        mapping = dict(zip(self.items[::2], self.items[1::2], strict=True))
        bases = mapping.pop("<<", [])
        merged = {}
        for base in reversed(bases) if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise InputError("`<<` merges mappings only")
            merged.update(base)
        return merged | mapping


class _Builder:
    """Turns events into values, and counts them as if every alias were written out."""

    def __init__(self) -> None:
        self.documents = _Collection(None, is_mapping=False, values_before=0)
        self._open = [self.documents]
        self._anchored: dict[str | None, tuple[Any, int, int]] = {}
        self._values = 0

    def take(self, event: yaml.Event) -> None:
        if isinstance(event, yaml.ScalarEvent):
            value = _plain(event.value) if event.implicit[0] or _is_typed(event) else event.value
            self._values += 1
            self._add(value, event.anchor, size=1, height=0)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self._open) > limits.NESTING:
                raise InputError(too_deep())
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            self._open.append(_Collection(event.anchor, is_mapping, self._values))
            self._values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self._open.pop()
            self._add(done.finish(), done.anchor, self._values - done.values_before, done.height)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchored:
                raise InputError(f"*{event.anchor} needs a finished &{event.anchor} before it")
            value, size, height = self._anchored[event.anchor]
            self._values += size
            self._add(value, None, size, height)

    def _add(self, value: Any, anchor: str | None, size: int, height: int) -> None:
        if self._values > limits.YAML_VALUES:
            raise InputError(
                f"with its aliases expanded, it passes the limit of {limits.YAML_VALUES:,} values"
            )
        if height > limits.NESTING:
            raise InputError(too_deep())
        if anchor:
            self._anchored[anchor] = value, size, height
        self._open[-1].add(value, height)


def parse_yaml(data: bytes) -> Any:
    """Return the value of a YAML document, as dicts, lists, strings, numbers and None."""
    if len(data) > limits.YAML_BYTES:
        raise InputError(
            f"larger than the limit of {limits.YAML_BYTES >> 20} MiB for YAML; use JSON"
        )
    builder = _Builder()
    try:
        for event in yaml.parse(data, Loader=_LOADER):
            builder.take(event)
    except InputError as error:
        line = event.start_mark.line if event.start_mark else 0
        raise InputError(f"line {line + 1}: {error}") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_fault(error, data)) from None
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"byte {error.position}: not plain UTF-8 text ({error.reason}); save the file as UTF-8"
        ) from None
    documents = [document for document in builder.documents.items if document is not None]
    if len(documents) != 1:
        raise InputError(f"it holds {len(documents)} YAML documents, and one is needed")
    return documents[0]


def _syntax_fault(error: yaml.MarkedYAMLError, data: bytes) -> str:
    if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may get there first.
        return too_deep()
    line = error.problem_mark.line if error.problem_mark else 0
    lines = data.splitlines()
    if line >= len(lines):
        return f"line {len(lines)}: the file is cut short, or a bracket or quote is never closed"
    hint = f", in {lines[line].decode(errors='replace').strip()[:40]!r}"
    if lines[line].lstrip(b" ").startswith(b"\t"):
        hint = "; indent with spaces, not tabs"
    elif "\u00a0".encode() in b"".join(lines[max(line - 1, 0) : line + 1]):
        hint = "; replace the no-break space here or on the line before with a plain one"
    return f"line {line + 1}: not valid YAML: {error.problem}{hint}"


def _is_typed(event: yaml.ScalarEvent) -> bool:
    """Whether a tag marks the scalar as something other than text."""
    kind = (event.tag or "!").removeprefix("tag:yaml.org,2002:")
    if kind not in ("!", "str", "int", "float", "bool", "null"):
        raise InputError(f"the tag {event.tag!r} is not supported")
    return kind not in ("!", "str")


def _plain(word: str) -> Any:
    return int(word) if _INTEGER.fullmatch(word) else _WORDS.get(word.lower(), word)
