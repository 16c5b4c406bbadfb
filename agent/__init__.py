"""Placers behind one interface, with their environments, training and weights."""
