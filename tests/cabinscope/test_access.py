"""Tokens, tenants and TLS, on a cluster of their own."""

import grpc
import pytest
import trustme
from playwright.sync_api import expect

from cabinscope import (
    Camera,
    Client,
    ForbiddenError,
    InputError,
    NotFoundError,
    SegmentFilter,
    UnauthenticatedError,
    UnavailableError,
    View,
)
from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.database import Database, tokens
from cabinscope_core.settings import Settings
from cabinscope_ingest.uploaded_trips import PER_TENANT
from cabinscope_protos.v1 import cameras_pb2, ingest_pb2, localization_pb2, privacy_pb2, reviews_pb2
from tests.support import stored, videos
from tests.support.commands import refusal, run

SCOPES = {
    **dict.fromkeys(("UploadTrip", "AddSpeedSamples"), ("upload",)),
    **dict.fromkeys(
        ("GetTrip", "GetTripResult", "GetTimeline", "ListTrips", "ListSegments", "WatchSegments"), ("read", "review")
    ),
    **dict.fromkeys(("ReviewSegment", "AddSegment", "MarkNormal"), ("review",)),
    **dict.fromkeys(("AddCameras", "ListCameras", "RemoveCameras", "Erase"), ()),
}
METHODS = [
    method
    for module in (ingest_pb2, cameras_pb2, privacy_pb2, localization_pb2, reviews_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
]


@pytest.fixture(scope="module")
def secured(tmp_path_factory, ball_bundle):
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    tls = {"tls_cert": folder / "server.pem", "tls_key": folder / "server.pem", "tls_ca": folder / "ca.pem"}
    settings = Settings.from_environment(
        home=folder / "home", bundle=str(ball_bundle), camera_networks="127.0.0.1/32", **tls
    )
    with Cluster(settings, any_ports=True) as cluster:
        token_for(cluster, "first", "read")
        yield cluster


def token_for(cluster, tenant, *scopes, name=""):
    with Database(cluster.settings).writing() as db:
        return tokens.create(db, tenant, scopes, name)


@pytest.fixture(scope="module")
def tenants(secured):
    with (
        Client(token=token_for(secured, "acme", "admin"), settings=secured.settings) as acme,
        Client(token=token_for(secured, "other", "admin"), settings=secured.settings) as other,
    ):
        yield acme, other


def status_of(cluster, method, token):
    """Of a call with an empty request."""
    is_query = method.containing_service.name in ("LocalizationService", "ReviewService")
    address = cluster.addresses.localization if is_query else cluster.addresses.ingest
    with grpc.secure_channel(address, grpc.ssl_channel_credentials(cluster.settings.tls_ca.read_bytes())) as channel:
        call = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")
        try:
            next(call(iter([b""]), metadata=[("authorization", f"Bearer {token}")] if token else None))
        except grpc.RpcError as error:
            return error.code().name
    return "OK"


@pytest.mark.parametrize("method", METHODS, ids=lambda each: each.name)
def test_every_method_needs_a_token_with_its_scope(secured, method):
    assert {status_of(secured, method, token) for token in (None, "cs_0_wrong")} == {"UNAUTHENTICATED"}
    for scope in ("upload", "read", "review", "admin"):
        refused = status_of(secured, method, token_for(secured, "scoped", scope)) in (
            "PERMISSION_DENIED",
            "UNAUTHENTICATED",
        )
        assert refused == (scope not in (*SCOPES[method.name], "admin"))


def test_no_call_or_cursor_crosses_tenants(secured, tenants, ball_video):
    acme, other = tenants
    others_events, nobody = other.watch(from_start=True), f"rtsp://127.0.0.1:{secured.settings.ingest_metrics_port}/a"
    trip = acme.upload(ball_video, request_id="same", driver_id="d")
    acme.wait(trip.trip_id)
    live = acme.add_cameras("van", [Camera(nobody)])
    for call in (
        lambda: other.trip(trip.trip_id),
        lambda: other.result(live.trip_id, so_far=True),
        lambda: other.remove_cameras("van"),
        lambda: other.review(next(acme.segments()).segment_id, "dismissed"),
        lambda: other.add_segment(trip.trip_id, "call", 0, 1),
        lambda: other.mark_normal(trip.trip_id, 0, 1),
    ):
        with pytest.raises(NotFoundError):
            call()
    assert list(other.segments()) == list(other.segments(SegmentFilter(trip.trip_id))) == other.cameras() == []
    assert (list(other.trips()), other.erase(driver_id="d").trip_ids, other.erase(trip_id=trip.trip_id).trip_ids) == (
        [],
        (),
        (),
    )
    assert other.add_cameras("van", [Camera(nobody, "rear")]).views == ("rear",)
    own = other.upload(ball_video, request_id="same")
    assert next(others_events).trip_id == own.trip_id != trip.trip_id
    with pytest.raises(InputError, match="for this tenant"):
        other.watch(cursor=next(acme.watch(from_start=True)).cursor)
    other.remove_cameras("van")
    assert acme.remove_cameras("van").trip_id == live.trip_id


def test_one_tenants_backlog_does_not_starve_anothers_trip(tenants, tmp_path):
    acme, other = tenants
    video = videos.write(tmp_path / "long.mp4", 60, 2, videos.ball_scene(fps=2))
    backlog = [acme.upload(video) for _ in range(5 * PER_TENANT)]
    other.submit(videos.write(tmp_path / "short.mp4", 2))
    assert sum(acme.trip(each.trip_id).status == "processing" for each in backlog) >= 3 * PER_TENANT


def test_a_token_is_stored_hashed_and_revoking_it_ends_its_watch(secured):
    at_cluster = {"CABINSCOPE_HOME": str(secured.settings.home)}
    token = run("token", "create", "--tenant", "brief", "--scope", "Read", env=at_cluster).stdout.strip()
    token_id, secret = token.split("_", 2)[1:]
    assert not any(secret.encode() in path.read_bytes() for path in secured.settings.home.glob("cabinscope.db*"))
    with Client(token=token, settings=secured.settings) as client:
        events = client.watch()
        with pytest.raises(ForbiddenError):
            client.cameras()
        run("token", "revoke", token_id, env=at_cluster)
        with pytest.raises(UnauthenticatedError):
            next(events)
    assert (
        next(line for line in run("token", "list", env=at_cluster).stdout.splitlines() if token_id in line).split()[-1]
        == "revoked"
    )


def test_the_page_takes_the_same_tokens_and_shows_video_only_to_a_reviewer_of_that_tenant(secured, page, ball_video):
    trip = stored.trip(secured.settings, [View(ball_video)], [("red_ball", 4, 8)], tenant="paged")
    reader, reviewer = token_for(secured, "paged", "read"), token_for(secured, "paged", "review", name="night shift")

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    def video_status(token):
        chunk, headers = {"tripId": trip.trip_id, "view": "cabin", "index": 0}, {"Authorization": f"Bearer {token}"}
        return page.request.post(f"{secured.page}/api/Video", data=chunk, headers=headers).status

    assert list(map(video_status, ("", reader, token_for(secured, "other", "admin"), reviewer))) == [401, 403, 404, 200]
    page.goto(secured.page)
    sign_in("cs_0_wrong")
    expect(page.locator("#list")).to_contain_text("unknown or revoked")
    expect(page.get_by_role("dialog")).to_contain_text("unknown or revoked")
    sign_in(reader)
    page.locator("#list a").click()
    expect(page.get_by_text("Video needs a token")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    sign_in(reviewer)
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#segment-facts")).to_contain_text("night shift")


def test_a_client_without_tls_gets_nowhere(secured):
    with (
        Client(*secured.addresses, token=token_for(secured, "plain", "read")) as client,
        pytest.raises(UnavailableError),
    ):
        client.trip("any")


def test_a_camera_outside_the_allowed_networks_is_refused(tenants):
    with pytest.raises(InputError, match="outside the networks"):
        tenants[0].add_cameras("van", [Camera("rtsp://127.0.0.2/a")])


def test_no_api_listens_beyond_loopback_without_tokens_or_in_the_clear(settings):
    assert "needs tokens" in refusal("up", "--host", "0.0.0.0", env=settings.to_environment())
    assert "needs tokens" in refusal(
        "serve", "localization", env=settings.to_environment() | {"CABINSCOPE_API_HOST": "::"}
    )
    run("token", "create")
    assert "CABINSCOPE_TLS_CERT" in refusal("up", "--host", "0.0.0.0", env=settings.to_environment())
