"""Checking plain values against a record, with one message for the first thing that is wrong."""

import reprlib
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from slicebed.model.errors import InputError, suggestion

_EXPECTED = {
    "model_type": "keys with their values",
    "dict_type": "keys with their values",
    "tuple_type": "a list",
    "list_type": "a list",
    "float_type": "a number",
    "float_parsing": "a plain number, without unit or separators",
    "int_type": "a whole number",
    "int_parsing": "a plain whole number, without unit or separators",
    "int_from_float": "a whole number",
    "finite_number": "a finite number",
    "string_type": "text",
    "string_unicode": "valid Unicode text",
    "string_too_long": "at most {max_length:,} characters",
    "greater_than": "a number above {gt:g}",
    "greater_than_equal": "a number of {ge:g} or more",
    "less_than": "a number below {lt:g}",
    "less_than_equal": "a finite number of at most {le:g}",
    "literal_error": "{expected}",
}


def checked[Model: BaseModel](model: type[Model], values: Any, *within: str | int) -> Model:
    """Return `values` as a `model`, or raise `InputError`. `within` is their place in a file."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        errors = failure.errors(include_url=False)
    # A misspelt key also shows as a missing one, and the misspelling is the cause.
    error = next((each for each in errors if each["type"] == "extra_forbidden"), errors[0])
    steps = [*within, *error["loc"]]
    if error["type"] in ("extra_forbidden", "missing") and isinstance(steps[-1], str):
        steps.pop()
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    cause = _cause(model, error)
    raise InputError(f"{place.lstrip('.')}: {cause}" if place else cause)


def unknown_word(what: str, word: str, choices: Sequence[str]) -> str:
    """Return the cause to give for a word outside `choices`: the nearest one, or else all."""
    hint = suggestion(word, choices) or f" Choose from: {', '.join(choices)}."
    return f"unknown {what} {reprlib.repr(word)}.{hint}"


def _cause(model: type[BaseModel], error: ErrorDetails) -> str:
    context, found = error.get("ctx", {}), reprlib.repr(error["input"])
    match error["type"]:
        case "extra_forbidden":
            *way, key = error["loc"]
            return unknown_word("key", str(key), _keys_at(model, way))
        case "missing":
            return f"{error['loc'][-1]!r} is missing"
        case "value_error":
            return str(context["error"])
        case "too_long":
            return f"more entries than the limit of {context['max_length']:,}"
        case "too_short":
            return "the list is empty"
        case kind if kind in _EXPECTED:
            return f"expected {_EXPECTED[kind].format(**context)}, not {found}"
    return f"{error['msg'].lower()}, not {found}"


def _keys_at(model: type[BaseModel], way: Sequence[str | int]) -> list[str]:
    for step in way:
        if isinstance(step, str) and step in model.model_fields:
            model = next(_models_in(model.model_fields[step].annotation), model)
    return list(model.model_fields)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)
