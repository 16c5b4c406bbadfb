"""The Ryu app. It unpacks events and leaves the decisions to `Tables`.

This module and those that it imports use only the standard library of Python 3.9 and the
framework, so that the original `ryu-manager` can load them.
"""
# The framework has no types.
# mypy: allow-subclassing-any, allow-untyped-decorators

from __future__ import annotations

import os
import socket
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from slicebed.controller.framework import RyuApp, event, handler, hub, ofp_event, ofproto
from slicebed.controller.openflow import SwitchChannel, describe_error, is_up
from slicebed.controller.rules import Rule, Step
from slicebed.controller.tables import Failure, Tables
from slicebed.controller.wire import DESCRIPTORS_VARIABLE, Wire

_TICK_SECONDS = 0.25


class Call(event.EventBase):
    """Work for the app's event loop, the only thread that touches its state."""

    def __init__(self, function: Callable[[], None]) -> None:
        super().__init__()
        self.function = function


class SliceSteering(RyuApp):
    """Keeps every switch at the rules that the run asks for, and reports the state of ports."""

    OFP_VERSIONS = (ofproto.OFP_VERSION,)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._requests, self._reports = (
            Wire(socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, int(descriptor)))
            for descriptor in os.environ[DESCRIPTORS_VARIABLE].split(",")
        )
        # The rules come before any switch is let in, so that a restart disturbs no traffic.
        self._tables = Tables(_rules(self._requests.receive()), self._reply)
        self._channels: dict[int, SwitchChannel] = {}

    def start(self) -> None:
        """Start to take requests."""
        super().start()
        self.threads += [hub.spawn(self._take_requests), hub.spawn(self._keep_time)]

    def _take_requests(self) -> None:
        try:
            while True:
                request = self._requests.receive()
                steps = [Step(_rules(add), _rules(delete)) for add, delete in request["steps"]]
                deadline = time.monotonic() + request["timeout"]
                begin = partial(self._tables.begin, steps, deadline, request["after"])
                self.send_event(self.name, Call(begin))
        except ConnectionError:
            os._exit(0)  # The run is over, and the framework has no way to stop its threads.

    def _keep_time(self) -> None:
        while True:
            hub.sleep(_TICK_SECONDS)
            self.send_event(self.name, Call(partial(self._tables.tick, time.monotonic())))

    def _reply(self, failure: Failure | None) -> None:
        self._requests.send(failure and [failure.dpid, failure.cause])

    @handler.set_ev_cls(Call)
    def _on_call(self, call: Call) -> None:
        call.function()

    @handler.set_ev_cls(ofp_event.EventOFPStateChange, handler.MAIN_DISPATCHER)
    def _on_connect(self, ev: Any) -> None:
        datapath = ev.datapath
        self._forget(datapath.id)
        self._channels[datapath.id] = SwitchChannel(datapath)
        self._channels[datapath.id].ask_for_flows()
        ports = list(datapath.ports.values())
        self._reports.send([[datapath.id, port.port_no, is_up(port)] for port in ports])

    @handler.set_ev_cls(ofp_event.EventOFPStateChange, handler.DEAD_DISPATCHER)
    def _on_disconnect(self, ev: Any) -> None:
        if self._channel(ev.datapath):
            self._forget(ev.datapath.id)

    @handler.set_ev_cls(ofp_event.EventOFPFlowStatsReply, handler.MAIN_DISPATCHER)
    def _on_flows(self, ev: Any) -> None:
        dpid = ev.msg.datapath.id
        if channel := self._channel(ev.msg.datapath):
            channel.found += ev.msg.body
            if not ev.msg.flags & ofproto.OFPMPF_REPLY_MORE:
                channel.delete_strangers(self._tables.wanted(dpid))
                self._tables.connected(dpid, channel)

    @handler.set_ev_cls(ofp_event.EventOFPBarrierReply, handler.MAIN_DISPATCHER)
    def _on_barrier(self, ev: Any) -> None:
        self._tables.confirmed(ev.msg.datapath.id, ev.msg.xid)

    @handler.set_ev_cls(ofp_event.EventOFPErrorMsg, handler.MAIN_DISPATCHER)
    def _on_error(self, ev: Any) -> None:
        cause = describe_error(ev.msg)
        self.logger.error("switch %d %s", ev.msg.datapath.id, cause)
        self._tables.refused(ev.msg.datapath.id, cause)

    @handler.set_ev_cls(ofp_event.EventOFPPortStatus, handler.MAIN_DISPATCHER)
    def _on_port(self, ev: Any) -> None:
        up = ev.msg.reason != ofproto.OFPPR_DELETE and is_up(ev.msg.desc)
        self._reports.send([[ev.msg.datapath.id, ev.msg.desc.port_no, up]])

    def _channel(self, datapath: Any) -> SwitchChannel | None:
        """Return the channel of this connection, unless a newer one has replaced it."""
        channel = self._channels.get(datapath.id)
        return channel if channel and channel.datapath is datapath else None

    def _forget(self, dpid: int) -> None:
        if channel := self._channels.pop(dpid, None):
            channel.close()
            self._tables.disconnected(dpid)


def _rules(rows: Iterable[list[Any]]) -> list[Rule]:
    return [Rule(*row) for row in rows]
