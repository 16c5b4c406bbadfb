"""The largest input accepted. Anything past a limit is refused before work on it starts."""

NODES = 100_000
LINKS = 1_000_000
REQUESTS = 1_000_000
CHAIN_LENGTH = 64
REQUEST_NODES = 1_000
REQUEST_LINKS = 20_000
PACKET_BYTES = 65_535
"""The largest IP packet. The testbed's frames have a lower limit of their own."""
NAME_LENGTH = 1_000
TEXT_LENGTH = 100_000
MAGNITUDE = 1e15
"""No number is larger, so that sums and products of a few stay finite."""

FILE_BYTES = 256 * 2**20
"""For a gzipped file, both before and after unpacking."""
LIST_LENGTH = max(NODES, LINKS, REQUESTS)
YAML_BYTES = 16 * 2**20
YAML_VALUES = 2_000_000
"""Counted as if every alias were written out."""
NESTING = 100
WAXMAN_NODES = 2_000
"""Every pair of nodes is considered, so time and memory grow with the square of this."""
DRAWN_PAIRS = 30_000_000
"""Pairs of virtual nodes in all the requests of one drawn workload."""
