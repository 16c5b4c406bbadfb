"""Comparisons of how well placers decide. Each module is a command of its own."""
