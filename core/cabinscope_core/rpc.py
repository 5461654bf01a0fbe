"""What both gRPC servers share: health, reflection, and one mapping between errors and status codes."""

import inspect
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server
from grpc_reflection.v1alpha import reflection

from cabinscope_core import errors
from cabinscope_core.settings import Settings

MAX_ID_LENGTH = 200
MAX_CALLS = 256
"""Calls that one server has open at a time. More are refused with RESOURCE_EXHAUSTED."""

_CODES = {
    errors.InputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.NoResultError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.LimitError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.UnauthenticatedError: grpc.StatusCode.UNAUTHENTICATED,
    errors.ForbiddenError: grpc.StatusCode.PERMISSION_DENIED,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
}


@contextmanager
def serving(servicers: Sequence[object], settings: Settings, port: int) -> Iterator[None]:
    """Serve while the block runs. Each servicer is a subclass of a generated one."""
    # By default gRPC shares a taken port without a word, and two clusters would split the calls.
    server = grpc.server(
        ThreadPoolExecutor(MAX_CALLS), options=[("grpc.so_reuseport", 0)], maximum_concurrent_rpcs=MAX_CALLS
    )
    checks = health.HealthServicer()
    names = [_add(servicer, server) for servicer in servicers]
    for name in names:
        checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    host = f"[{settings.api_host}]" if ":" in settings.api_host else settings.api_host
    try:
        if settings.tls_key and settings.tls_cert:
            pair = settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()
            server.add_secure_port(f"{host}:{port}", grpc.ssl_server_credentials([pair]))
        else:
            server.add_insecure_port(f"{host}:{port}")
    except RuntimeError as error:
        raise errors.UnavailableError(
            f"cannot listen on {host}:{port}: the port is taken, or the TLS key is bad"
        ) from error
    server.start()
    try:
        yield
    finally:
        checks.enter_graceful_shutdown()
        server.stop(grace=5).wait()


def _add(servicer: object, server: grpc.Server) -> str:
    """Gives the service's full name."""
    (generated,) = type(servicer).__bases__
    getattr(inspect.getmodule(generated), f"add_{generated.__name__}_to_server")(servicer, server)
    return f"cabinscope.v1.{generated.__name__.removesuffix('Servicer')}"


def check_id(field: str, value: str) -> None:
    if len(value) > MAX_ID_LENGTH or not value.isprintable():
        raise errors.InputError(f"{field} must be at most {MAX_ID_LENGTH} printable characters")


@contextmanager
def errors_as_status(context: grpc.ServicerContext) -> Iterator[None]:
    """On the server: end the call with the status code of an error of ours."""
    try:
        yield
    except errors.CabinscopeError as error:
        context.abort(_CODES[type(error)], str(error))


@contextmanager
def status_as_errors(address: str) -> Iterator[None]:
    """On the client: raise the error of ours that a status code stands for."""
    try:
        yield
    except grpc.RpcError as error:
        call: Any = error
        if call.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED):
            raise errors.UnavailableError(
                f"no cluster answers at {address}: is `cabinscope up` running? ({call.details()})"
            ) from error
        kinds = {code: kind for kind, code in _CODES.items()}
        raise kinds.get(call.code(), errors.CabinscopeError)(call.details()) from error
