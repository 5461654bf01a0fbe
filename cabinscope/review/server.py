"""Serves the review page where the gRPC services listen, under the same certificate."""

import uvicorn

from cabinscope.review.app import application
from cabinscope_core.access import Access
from cabinscope_core.database import Database
from cabinscope_core.settings import Settings


def run(settings: Settings) -> None:
    """Until SIGTERM, which uvicorn handles."""
    database = Database(settings)
    uvicorn.run(
        application(settings, database, Access(settings, database)),
        host="" if settings.api_host == "::" else settings.api_host,  # Both families, as in gRPC.
        port=settings.review_port,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        lifespan="off",
        ws="none",
        access_log=False,
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=5,
    )
