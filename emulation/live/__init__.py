"""A testbed that changes while it runs: timelines, link faults, the CLI, and users' own VNFs."""
