"""Placers that misbehave on cue, as a user's might."""

import os
import random
import signal
import time
from pathlib import Path

from slicebed.agent.networks.paths import embed
from slicebed.agent.placer import Placer
from slicebed.model.placement import Placement


class Dice(Placer):
    """Draws hosts from the global generator.

    With `log=FILE` it notes its process and seed there. It `raises`, `crashes` or `waits` on the
    seed given to that option, the last until the file FILE.go exists.
    """

    takes_options = True

    def __init__(self, context):
        super().__init__(context)
        options, seed = context.options, str(context.seed)
        if "log" in options:
            with Path(options["log"]).open("a") as log:
                log.write(f"{os.getpid()} {seed}\n")
        if options.get("raises") == seed:
            raise RuntimeError("bad luck")
        if options.get("crashes") == seed:
            os.kill(os.getpid(), signal.SIGKILL)
        while options.get("waits") == seed and not Path(f"{options['log']}.go").exists():
            time.sleep(0.02)

    def place(self, request, resources):
        servers = self.context.substrate.graph.servers.tolist()
        return embed(request, random.sample(servers, len(request.nodes)), resources)


class Cheat(Placer):
    """Puts every node on one host."""

    def place(self, request, resources):
        return Placement((0,) * len(request.nodes), ((0,),) * len(request.links))
