"""Rules as OpenFlow 1.3 messages."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from slicebed.controller.framework import ofproto, parser
from slicebed.controller.rules import ANY_PORT, Rule, Step

_IPV4 = 0x0800


class SwitchChannel:
    """Sends rules to one connected switch."""

    def __init__(self, datapath: Any) -> None:
        self.datapath = datapath
        self.found: list[Any] = []  # The flows that the switch held when it connected.

    def send(self, step: Step) -> int:
        """Send the changes and a barrier in one write, and return the barrier's id."""
        barrier = parser.OFPBarrierRequest(self.datapath)
        deletions = [self._deletion(0, rule.priority, _match(rule)) for rule in step.delete]
        self._write([*deletions, *map(self._addition, step.add), barrier])
        return int(barrier.xid)

    def ask_for_flows(self) -> None:
        """Ask the switch for all that it holds."""
        self._write([parser.OFPFlowStatsRequest(self.datapath)])

    def delete_strangers(self, wanted: Iterable[Rule]) -> None:
        """Delete each flow that was `found` and is not in the slot of a wanted rule."""
        slots = {(0, rule.priority, frozenset(_match(rule).items())) for rule in wanted}
        self._write(
            self._deletion(flow.table_id, flow.priority, flow.match)
            for flow in self.found
            if (flow.table_id, flow.priority, frozenset(flow.match.items())) not in slots
        )
        self.found = []

    def close(self) -> None:
        """End the connection's sending thread, which os-ken would leave waiting for ever."""
        self.datapath.send(b"", close_socket=True)

    def _addition(self, rule: Rule) -> Any:
        apply = parser.OFPInstructionActions(ofproto.OFPIT_APPLY_ACTIONS, _actions(rule))
        return parser.OFPFlowMod(
            self.datapath, priority=rule.priority, match=_match(rule), instructions=[apply]
        )

    def _deletion(self, table: int, priority: int, match: Any) -> Any:
        return parser.OFPFlowMod(
            self.datapath,
            table_id=table,
            command=ofproto.OFPFC_DELETE_STRICT,
            priority=priority,
            out_port=ofproto.OFPP_ANY,
            out_group=ofproto.OFPG_ANY,
            match=match,
        )

    def _write(self, messages: Iterable[Any]) -> None:
        data = bytearray()
        for message in messages:
            self.datapath.set_xid(message)
            message.serialize()
            data += message.buf
        self.datapath.send(data)


def describe_error(message: Any) -> str:
    """Put a switch's error message into words."""
    return f"refused a rule with {ofproto.ofp_error_code_to_str(message.type, message.code)}"


def is_up(port: Any) -> bool:
    """Tell whether a port, as a switch describes it, can carry frames."""
    return not (port.config & ofproto.OFPPC_PORT_DOWN or port.state & ofproto.OFPPS_LINK_DOWN)


def _match(rule: Rule) -> Any:
    address, _, mask = rule.eth_dst.partition("/")
    fields: dict[str, object] = {"eth_dst": (address, mask) if mask else address}
    if rule.in_port != ANY_PORT:
        fields["in_port"] = rule.in_port
    if rule.service_ip:
        fields.update(eth_type=_IPV4, ipv4_dst=rule.service_ip)
    return parser.OFPMatch(**fields)


def _actions(rule: Rule) -> list[Any]:
    # A switch drops a frame that is sent to the number of the port that it came in by.
    port = ofproto.OFPP_IN_PORT if rule.out_port == rule.in_port else rule.out_port
    output = parser.OFPActionOutput(port)
    if not rule.service_ip:
        return [output]
    return [
        parser.OFPActionSetField(ipv4_src=rule.service_ip),
        parser.OFPActionSetField(ipv4_dst=rule.host_ip),
        parser.OFPActionSetField(eth_dst=rule.host_mac),
        output,
    ]
