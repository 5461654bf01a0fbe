"""Which addresses a camera's URL may lead to. Without a limit, an admin could probe the cluster's own network."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from cabinscope_core.errors import InputError, UnavailableError
from cabinscope_core.settings import Settings, is_loopback


class CameraNetworks:
    def __init__(self, settings: Settings) -> None:
        self._networks, self._serves_others = settings.camera_networks, not is_loopback(settings.api_host)

    def allows(self, address: IPv4Address | IPv6Address) -> bool:
        """By default anything but link-local addresses, and this machine only while it alone can use the API."""
        address = getattr(address, "ipv4_mapped", None) or address
        if self._networks:
            return any(address in network for network in self._networks)
        is_special = address.is_link_local or address.is_multicast or address.is_unspecified
        return not is_special and not (address.is_loopback and self._serves_others)

    def pinned(self, url: str) -> str:
        """The URL with its host replaced by an allowed address, so that a second look-up cannot give another."""
        try:
            parts = urlsplit(url)
            port, found = parts.port, socket.getaddrinfo(parts.hostname or "", None, type=socket.SOCK_STREAM)
        except socket.gaierror:
            raise UnavailableError("the camera's host name is not known") from None
        except ValueError:  # Its text could quote the password.
            raise InputError("the URL's host or port is not valid; write / ? # in a password as %2F %3F %23") from None
        addresses = sorted((ip_address(each[4][0]) for each in found), key=lambda address: address.version)
        if not (address := next(filter(self.allows, addresses), None)):
            raise InputError("the camera's address is outside the networks that CABINSCOPE_CAMERA_NETWORKS allows")
        credentials, at, _ = parts.netloc.rpartition("@")
        host = f"[{address}]" if address.version == 6 else str(address)
        return parts._replace(netloc=f"{credentials}{at}{host}{f':{port}' if port else ''}").geturl()
