"""Rules as OpenFlow 1.3 messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from slicebed.controller.framework import OPENFLOW_13, ofproto, parser
from slicebed.controller.rules import ANY_PORT, NO_PORT, Rule, Step

_IPV4 = 0x0800
_BLANK_MAC = "a6:a5:a4:a3:a2:a1"  # Stands in for an address while a message is encoded.


class SwitchChannel:
    """Sends rules to one connected switch."""

    def __init__(self, datapath: Any) -> None:
        self.datapath = datapath
        self.found: list[Any] = []  # The flows that the switch held when it connected.

    def send(self, step: Step) -> int:
        """Send the changes and a barrier in one write, and return the barrier's id."""
        barrier = parser.OFPBarrierRequest(self.datapath)
        self.datapath.set_xid(barrier)
        deletions = (_encode_rule(rule, _deletion) for rule in step.delete)
        additions = (_encode_rule(rule, _addition) for rule in step.add)
        self.datapath.send(b"".join([*deletions, *additions, _encode(barrier)]))
        return int(barrier.xid)

    def ask_for_flows(self) -> None:
        """Ask the switch for all that it holds."""
        self.datapath.send_msg(parser.OFPFlowStatsRequest(self.datapath))

    def delete_strangers(self, wanted: Iterable[Rule]) -> None:
        """Delete each flow that was `found` and is not in the slot of a wanted rule."""
        found, self.found = self.found, []
        if found:
            slots = {(0, rule.priority, frozenset(_match(rule).items())) for rule in wanted}
            for flow in found:
                if (flow.table_id, flow.priority, frozenset(flow.match.items())) not in slots:
                    self.datapath.send(_delete_strictly(flow.table_id, flow.priority, flow.match))

    def close(self) -> None:
        """End the connection's sending thread, which os-ken would leave waiting for ever."""
        self.datapath.send(b"", close_socket=True)


def describe_error(message: Any) -> str:
    """Put a switch's error message into words."""
    return f"refused a rule with {ofproto.ofp_error_code_to_str(message.type, message.code)}"


def is_up(port: Any) -> bool:
    """Tell whether a port, as a switch describes it, can carry frames."""
    return not (port.config & ofproto.OFPPC_PORT_DOWN or port.state & ofproto.OFPPS_LINK_DOWN)


def _encode_rule(rule: Rule, encode: Callable[[Rule], bytes]) -> bytes:
    """Encode a rule. The framework takes 0.1 ms for one, so each pair of ports is encoded once."""
    if rule.service_ip or rule.in_port == ANY_PORT:
        return encode(rule)
    blank = _encode_blank(rule.in_port, rule.out_port, encode)
    return blank.replace(_mac_bytes(_BLANK_MAC), _mac_bytes(rule.eth_dst))


@lru_cache(maxsize=4096)
def _encode_blank(in_port: int, out_port: int, encode: Callable[[Rule], bytes]) -> bytes:
    return encode(Rule(0, in_port, _BLANK_MAC, out_port))


def _mac_bytes(mac: str) -> bytes:
    return bytes.fromhex(mac.replace(":", ""))


def _addition(rule: Rule) -> bytes:
    apply = parser.OFPInstructionActions(ofproto.OFPIT_APPLY_ACTIONS, _actions(rule))
    fields = {"priority": rule.priority, "match": _match(rule), "instructions": [apply]}
    return _encode(parser.OFPFlowMod(OPENFLOW_13, **fields))


def _deletion(rule: Rule) -> bytes:
    return _delete_strictly(0, rule.priority, _match(rule))


def _delete_strictly(table: int, priority: int, match: Any) -> bytes:
    message = parser.OFPFlowMod(
        OPENFLOW_13,
        table_id=table,
        command=ofproto.OFPFC_DELETE_STRICT,
        priority=priority,
        out_port=ofproto.OFPP_ANY,
        out_group=ofproto.OFPG_ANY,
        match=match,
    )
    return _encode(message)


def _encode(message: Any) -> bytes:
    message.serialize()
    return bytes(message.buf)


def _match(rule: Rule) -> Any:
    address, _, mask = rule.eth_dst.partition("/")
    fields: dict[str, object] = {"eth_dst": (address, mask) if mask else address}
    if rule.in_port != ANY_PORT:
        fields["in_port"] = rule.in_port
    if rule.service_ip:
        fields.update(eth_type=_IPV4, ipv4_dst=rule.service_ip)
    return parser.OFPMatch(**fields)


def _actions(rule: Rule) -> list[Any]:
    if rule.out_port == NO_PORT:
        return []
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
