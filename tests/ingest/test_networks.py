"""These judge addresses, and connect to none."""

from ipaddress import ip_address

import pytest

from cabinscope_core.errors import InputError
from cabinscope_core.settings import Settings
from cabinscope_ingest.networks import CameraNetworks


@pytest.mark.parametrize(
    ("settings", "address", "allowed"),
    [
        ({}, "192.0.2.7", True),
        ({}, "127.0.0.1", True),
        ({}, "169.254.0.1", False),
        ({}, "::ffff:169.254.0.1", False),
        ({}, "0.0.0.0", False),
        ({"api_host": "0.0.0.0"}, "127.0.0.1", False),
        ({"camera_networks": "192.0.2.0/24, 2001:db8::/32"}, "192.0.2.7", True),
        ({"camera_networks": "192.0.2.0/24, 2001:db8::/32"}, "198.51.100.1", False),
    ],
)
def test_which_addresses_a_camera_may_have(settings, address, allowed):
    assert CameraNetworks(Settings(**settings)).allows(ip_address(address)) == allowed


def test_a_name_is_replaced_by_the_address_that_was_checked():
    assert CameraNetworks(Settings()).pinned("rtsp://me:p@ss@localhost:8554/a?b") == "rtsp://me:p@ss@127.0.0.1:8554/a?b"


def test_another_spelling_of_an_address_is_still_that_address():
    with pytest.raises(InputError, match="outside the networks"):
        CameraNetworks(Settings(camera_networks="192.0.2.0/24")).pinned("rtsp://2130706433/a")
