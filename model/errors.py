"""The errors that users see as one message, each with its exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class SlicebedError(Exception):
    """A run failed, or could not be measured faithfully."""

    exit_status = 1


class InputError(SlicebedError, ValueError):
    """A file, option or name is wrong. The message gives the file, the place and the cause."""

    exit_status = 2


class InvalidPlacement(SlicebedError):
    """A placement breaks a constraint, which the message names."""


class Overloaded(SlicebedError):
    """The testbed itself fell behind, so its timings say nothing about the slices."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean …?" with the choice nearest to `word`, or "" if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""
