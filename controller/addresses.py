"""The address plan: hosts, the tags that steer slices, and the chains' service addresses."""

from __future__ import annotations

from ipaddress import IPv4Address

HOST_PREFIX_LENGTH = 8
ANY_HOST_MAC = "02:00:00:00:00:00/ff:ff:ff:00:00:00"

_FIRST_HOST_MAC = 0x02_00_00_00_00_00
_FIRST_TAG_MAC = 0x06_00_00_00_00_00
_FIRST_HOST_IP = IPv4Address("10.0.0.0")
_FIRST_SERVICE_IP = IPv4Address("10.128.0.0")


def host_mac(number: int) -> str:
    """Return the MAC address of the host with this number, counted from 1."""
    return (_FIRST_HOST_MAC + number).to_bytes(6, "big").hex(":")


def host_ip(number: int) -> str:
    """Return the IPv4 address of the host with this number, counted from 1."""
    return str(_FIRST_HOST_IP + number)


def tag_bytes(tag: int) -> bytes:
    """Return the first six bytes of a frame that carries this tag: its destination MAC."""
    return (_FIRST_TAG_MAC + tag).to_bytes(6, "big")


def tag_mac(tag: int) -> str:
    """Return the destination MAC address of a frame that carries this tag."""
    return tag_bytes(tag).hex(":")


def service_ip(number: int) -> str:
    """Return the address at which the gateway reaches itself through a chain."""
    return str(_FIRST_SERVICE_IP + number)
