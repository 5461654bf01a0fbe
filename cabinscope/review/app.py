"""What the page calls. `POST /api/METHOD` is the gRPC method of that name, in JSON, so each rule is written once."""

import asyncio
import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, cast

import grpc
from google.protobuf import json_format
from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from cabinscope.review import playback
from cabinscope.review.guard import Guard
from cabinscope_core.access import Access
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, activations, trips
from cabinscope_core.database.tokens import Scope
from cabinscope_core.errors import NotFoundError
from cabinscope_core.settings import Settings
from cabinscope_core.storage import Storage
from cabinscope_core.views import MAX_DURATION_S
from cabinscope_ingest.footage import Footage
from cabinscope_localization.queries import Queries
from cabinscope_localization.reviews import Reviews
from cabinscope_localization.watching import Watchers
from cabinscope_protos.v1 import localization_pb2, reviews_pb2

MAX_BODY_BYTES = 64 << 10
_STATUS = {"UNAUTHENTICATED": 401, "PERMISSION_DENIED": 403, "NOT_FOUND": 404, "UNAVAILABLE": 503}

Handler = Callable[[bytes, grpc.ServicerContext], Response]


class _Call:
    """As much of gRPC's context as the services use."""

    def __init__(self, request: Request) -> None:
        self.invocation_metadata = request.headers.items

    def abort(self, code: grpc.StatusCode, details: str) -> NoReturn:
        raise HTTPException(_STATUS.get(code.name, 400), details)


class _Chunk(BaseModel):
    trip_id: str = Field(alias="tripId", pattern="^[0-9a-z]{1,200}$")
    view: str
    index: int = Field(ge=0, le=2 * MAX_DURATION_S // playback.CHUNK_S)


def application(settings: Settings, database: Database, access: Access) -> Starlette:
    bundles, videos = BundleStore(settings), Storage(settings, "videos")
    queries = Queries(access, database, bundles, Watchers(database, threading.Event()))
    reviews = Reviews(access, database, bundles)

    def session(_: bytes, context: grpc.ServicerContext) -> Response:
        with access.call(context, Scope.READ), database.reading() as db:
            grant = access.grant(context, Scope.READ)
            tracks = [track for each in activations.history(db) for track in bundles.get(each).tracks.values()]
        labels = sorted({label for track in tracks for label in track.labels if label not in track.background})
        return JSONResponse(
            {"name": grant.name, "mayReview": grant.allows(Scope.REVIEW), "labels": labels, "chunkS": playback.CHUNK_S}
        )

    def video(body: bytes, context: grpc.ServicerContext) -> Response:
        with access.call(context, Scope.REVIEW) as tenant:
            wanted = _Chunk.model_validate_json(body)
            with database.reading() as db:
                footage = Footage(db, videos, trips.get(db, tenant, wanted.trip_id))
            try:
                return Response(playback.chunk(footage, wanted.view, wanted.index), media_type="video/webm")
            except FileNotFoundError as error:
                raise NotFoundError("the trip's video is not in the storage") from error

    # Video takes turns among itself, so that it never holds up a list.
    routes = [_route("Session", session), _route("Video", video, at_once=os.cpu_count() or 1)]
    for module, servicer, names in (
        (localization_pb2, queries, ("GetTrip", "GetTripResult", "GetTimeline", "ListTrips", "ListSegments")),
        (reviews_pb2, reviews, ("ReviewSegment", "AddSegment", "MarkNormal")),
    ):
        routes += [
            _route(name, partial(_as_grpc, getattr(module, f"{name}Request"), getattr(servicer, name)))
            for name in names
        ]
    return Starlette(
        routes=[
            *routes,
            Route("/ready", lambda _: Response()),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
        ],
        middleware=[Middleware(Guard, access)],
        exception_handlers={HTTPException: lambda _, error: JSONResponse({"error": error.detail}, error.status_code)},
    )


def _as_grpc(kind: Any, method: Callable[..., Any], body: bytes, context: grpc.ServicerContext) -> Response:
    reply = method(json_format.Parse(body, kind()), context)
    return JSONResponse(json_format.MessageToDict(reply, always_print_fields_with_no_presence=True))


def _route(name: str, handler: Handler, at_once: int = 8) -> Route:
    turns = asyncio.Semaphore(at_once)

    async def endpoint(request: Request) -> Response:
        body = b""
        async for part in request.stream():
            if len(body := body + part) > MAX_BODY_BYTES:
                raise HTTPException(413, f"a request may have at most {MAX_BODY_BYTES} bytes")
        async with turns:
            if await request.is_disconnected():  # The reviewer has moved on.
                return Response(status_code=499)
            try:
                return await run_in_threadpool(handler, body, cast(grpc.ServicerContext, _Call(request)))
            except (json_format.ParseError, ValidationError, UnicodeDecodeError) as error:
                raise HTTPException(400, f"the request is malformed: {str(error)[:200]}") from error

    return Route(f"/api/{name}", endpoint, methods=["POST"])
