"""Link speeds written as text, as the Topology Zoo has them: "2x10 Gbps", "OC-192c", "STM-16"."""

import re

_PREFIX_MBPS = {"k": 1e-3, "m": 1.0, "g": 1e3, "t": 1e6}
_CARRIER_MBPS = {"oc": 51.84, "stm": 155.52}
_NAMED_MBPS = {
    "t1": 1.544,
    "ds1": 1.544,
    "e1": 2.048,
    "e3": 34.368,
    "t3": 44.736,
    "ds3": 44.736,
    "fastethernet": 100.0,
    "ge": 1000.0,
    "gige": 1000.0,
    "gigabitethernet": 1000.0,
}
_SPEED = re.compile(
    r"""(?<![\w.,]) (?: (?P<count>\d+) \s* [x*×] \s* )?
    (?: (?P<number>\d+(?:\.\d+)?) \s* (?P<prefix>[kmgt]) (?:bps|bp?s?|bits?|b?e|ige?|igabit)?
      | (?P<carrier>oc|stm) [-\s]? (?P<level>\d+) c?
      | (?P<name>[te]-?[13] | ds-?[13] | fast\s?ethernet | gigabit\s?ethernet | gige | ge)
    ) (?!\w)""",
    re.VERBOSE,
)
_INEXACT = re.compile(
    r"[<>≤≥+]|\d\s*(?:-|–|/|to)\s*\d|\s[x*]\s?\d+$"
    r"|\b(?:below|above|under|over|than|up to|or|n\s?x)\b"
)
_LONGEST_LABEL = 200


def mbps_in(label: str) -> float | None:
    """Return the one speed that a label states, in Mbit/s; None for none, a bound or a range."""
    text = label.lower()
    if len(text) > _LONGEST_LABEL or _INEXACT.search(text):
        return None
    speeds = [_mbps(match) for match in _SPEED.finditer(text)]
    # "155 Mbps OC-3" names one speed twice, once rounded.
    return speeds[0] if speeds and max(speeds) <= 1.05 * min(speeds) else None


def _mbps(match: re.Match[str]) -> float:
    if match["number"]:
        each = float(match["number"]) * _PREFIX_MBPS[match["prefix"]]
    elif match["carrier"]:
        each = _CARRIER_MBPS[match["carrier"]] * int(match["level"])
    else:
        each = _NAMED_MBPS.get(re.sub(r"[-\s]", "", match["name"]), 0.0)
    return round(each * int(match["count"] or 1), 6)
