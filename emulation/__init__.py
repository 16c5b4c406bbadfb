"""The Mininet testbed: topology, VNF hosts and life cycle."""
