"""The largest input accepted. Anything past a limit is refused before work on it starts."""

NODES = 100_000
LINKS = 1_000_000
REQUESTS = 1_000_000
CHAIN_LENGTH = 64
REQUEST_NODES = 1_000
REQUEST_LINKS = 20_000
NAME_LENGTH = 1_000
MAGNITUDE = 1e15
"""No number is larger, so that sums and products of a few stay finite."""
