"""The SADDQN paper's DDQN baselines: the same learner, but a VNF comes in fixed flavours."""

from slicebed.agent.chains.saddqn import Saddqn


class Ddqn1(Saddqn):
    """Each VNF gets 1/32 of a server's CPU, or a power of two times that."""

    agent = "ddqn1"
    flavour = 1 / 32


class Ddqn2(Saddqn):
    """Each VNF gets 1/64 of a server's CPU, or a power of two times that."""

    agent = "ddqn2"
    flavour = 1 / 64
