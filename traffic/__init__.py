"""Poisson sources, the probe format, sinks and delay statistics."""
