"""Training `inds` and `a3c-gcn` with asynchronous advantage actor-critic (A3C)."""

from slicebed.agent.networks.a3c.central import train

__all__ = ["train"]
