"""Which addresses may be reached on an outsider's say-so, as a station's or a short link's are."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

Network = IPv4Network | IPv6Network

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Some Python releases count most of this protocol range as global.
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


def is_allowed(address: str | IPv4Address | IPv6Address, allowed_networks: Iterable[Network] = ()) -> bool:
    """Whether a numeric address is public, or in a range that the operator has allowed.

    Ask about the address that the socket connects to: a name can resolve differently each time.
    """
    try:
        given = ip_address(address)
    except ValueError:
        return False
    target = _destination(given)
    return _is_public(target) or any(given in network or target in network for network in allowed_networks)


def _destination(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one wraps, if it wraps one."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        return address.is_global and address in _GLOBAL_UNICAST
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS
