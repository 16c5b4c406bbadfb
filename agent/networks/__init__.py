"""Placers for virtual networks: InDS, its baselines and the compiled search."""
