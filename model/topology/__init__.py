"""Graphs from files, from TopoHub or from a generator, and the substrates built on them."""
