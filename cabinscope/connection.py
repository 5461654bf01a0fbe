"""How a client reaches a cluster: where, whether through TLS, and with which token."""

from contextlib import AbstractContextManager
from pathlib import Path

import grpc

from cabinscope_core.rpc import status_as_errors
from cabinscope_core.settings import is_loopback

_OPTIONS = [("grpc.max_receive_message_length", 64 << 20), ("grpc.max_reconnect_backoff_ms", 1000)]


class Connection:
    """TLS is used if a certificate authority is named, and for any other machine unless plain text is allowed."""

    def __init__(self, address: str, token: str | None, ca: Path | None, allow_plaintext: bool) -> None:
        self._address = address
        self.metadata = (("authorization", f"Bearer {token.strip()}"),) if token else ()
        if ca or not (allow_plaintext or is_loopback(address.rpartition(":")[0].strip("[]"))):
            credentials = grpc.ssl_channel_credentials(ca.read_bytes() if ca else None)
            self.channel = grpc.secure_channel(address, credentials, _OPTIONS)
        else:
            self.channel = grpc.insecure_channel(address, _OPTIONS)

    def errors(self) -> AbstractContextManager[None]:
        return status_as_errors(self._address)
