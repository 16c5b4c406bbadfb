"""What happened on a live network, and when."""

from typing import Literal

from slicebed.model.schema import Id, Record

type Happening = Literal[
    "arrived", "resized", "left", "link down", "link up", "rerouted", "lost", "restored"
]


class Entry(Record):
    """One event, at `time` seconds of model time."""

    time: float
    kind: Happening
    subject: Id
    """A request's id, or a link as "U,V"."""
    milliseconds: float | None = None
    """The wall time that the change took; after a link fault, counted from the fault."""
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        """Whether it is a change of a link, or follows from one."""
        return self.kind not in ("arrived", "resized", "left")

    @property
    def sentence(self) -> str:
        """The event in words, without its time."""
        if self.kind.startswith("link "):
            return f"link {self.subject} {self.kind.removeprefix('link ')}"
        took = "" if self.milliseconds is None else f" in {self.milliseconds:.0f} ms"
        return f"request {self.subject} {self.kind}{took}{self.detail and f': {self.detail}'}"

    def __str__(self) -> str:
        return f"{self.time:.3f} s: {self.sentence}"
