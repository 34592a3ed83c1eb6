from ipaddress import ip_network

import pytest

from bridgebeats.networks import is_allowed

PRIVATE = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.192 224.0.0.1 240.0.0.1
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ff0e::1 ::ffff:127.0.0.1 ::10.0.0.1
    ::ffff:100.64.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001:0:4136:e378:8000:63bf:3fff:fdd2
"""
PUBLIC = "93.184.216.34 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::93.184.216.34 2002:5db8:d822::"


@pytest.mark.parametrize("address", PRIVATE.split())
def test_a_private_address_is_refused_in_any_wrapping(address):
    assert not is_allowed(address, [])


@pytest.mark.parametrize("address", PUBLIC.split())
def test_a_public_address_is_allowed(address):
    assert is_allowed(address, [])


@pytest.mark.parametrize("address", ["", "localhost", "0x7f.1", "2130706433"])
def test_anything_but_a_numeric_address_is_refused(address):
    assert not is_allowed(address, [ip_network("0.0.0.0/0")])


def test_an_allowed_range_opens_only_itself():
    networks = [ip_network("10.1.0.0/16"), ip_network("::1/128")]
    assert all(is_allowed(address, networks) for address in ["10.1.2.3", "::ffff:10.1.2.3", "::1"])
    assert not any(is_allowed(address, networks) for address in ["10.2.0.1", "127.0.0.1"])
