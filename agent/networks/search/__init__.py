"""Embedding by compiled search: `beam`, and `inds-beam`, which searches under learned prices."""
