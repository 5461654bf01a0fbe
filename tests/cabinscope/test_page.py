"""The review page, in real Chromium."""

import http.server
import threading
from statistics import median
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from cabinscope import SegmentFilter, View
from tests.support import stored, videos

MARKUP = "<img src=x onerror=alert(1)>"
STATE = """[...document.querySelectorAll("video")].map((video) => {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(video, video.videoWidth / 2, video.videoHeight / 2, 1, 1, 0, 0, 1, 1);
  const [red, green] = context.getImageData(0, 0, 1, 1).data;
  return { time: video.currentTime, ball: red > green + 100 };
})"""


def show(page, cluster, trip):
    page.goto(cluster.page)
    page.get_by_label("Vehicle").fill(trip.vehicle_id)
    expect(page.locator("#list a")).to_have_count(1)
    page.keyboard.press("Enter")


def go_to(page, time_s):
    """With the keys, from the trip's start."""
    for key in ["ArrowLeft"] * 14 + ["ArrowRight"] * time_s:
        page.keyboard.press(key)


def test_a_new_segment_appears_and_plays_in_step_from_before_it_to_after_it(page, cluster, client, tmp_path):
    page.goto(cluster.page)
    page.get_by_label("Driver").fill(MARKUP)
    expect(page.get_by_text("No segments match")).to_be_visible()
    scene = {"draw": videos.ball_scene((5, 8)), "keep": lambda time_s: not 13 <= time_s < 16}
    dash, rear = (
        videos.write(tmp_path / "a.mp4", 18, codec="libx265", **scene),
        videos.write(tmp_path / "b.ts", 18, **scene),
    )
    client.submit({"dash": dash, "rear": rear}, driver_id=MARKUP)
    page.locator("#list a", has_text=MARKUP).click()
    seen = []
    page.wait_for_selector("#toggle:text('Pause')")
    while page.inner_text("#toggle") == "Pause":
        seen += [state for state in [page.evaluate(STATE)] if state[0]["time"]]
        page.wait_for_timeout(100)
    assert (seen[0][0]["time"], page.evaluate(STATE)[0]["time"]) == pytest.approx((2, 11), abs=1)
    # Medians, since a busy machine drops frames.
    assert median(abs(one["time"] - other["time"]) for one, other in seen) < 0.1
    for views in zip(*seen, strict=True):
        for from_s, to_s, has_ball in ((2, 5, False), (5, 8, True), (8, 11, False)):
            assert median(view["ball"] for view in views if from_s < view["time"] < to_s) == has_ball
    expect(page.locator(".lane .unobserved")).to_have_text("no frames")
    expect(page.locator("#trip-heading")).to_contain_text("rear unusable for 0:03 (no frames)")
    expect(page.locator(".chart path")).to_have_count(1)


def test_every_verdict_can_be_given_from_the_keyboard(page, cluster, client, ball_video):
    trip = stored.trip(cluster.settings, [View(ball_video)], [("red_ball", 4, 8)], duration_s=12, vehicle_id="keys")

    def press(*keys, until):
        for key in keys:
            page.keyboard.press(key) if len(key) == 1 or key == "Enter" else page.get_by_role("dialog").get_by_label(
                "Label"
            ).fill(key)
        expect(page.locator("#segment-facts")).to_contain_text(until)
        return [(*each.span, each.verdict) for each in client.result(trip.trip_id).segments]

    show(page, cluster, trip)
    page.get_by_label("Your name").fill("night shift")
    page.keyboard.press("Escape")
    press("j", until="unreviewed")
    assert press("d", until="dismissed") == [("red_ball", 4, 8, "dismissed")]
    assert press("c", until="confirmed") == [("red_ball", 4, 8, "confirmed")]
    assert press("l", "Eating", "Enter", until="the model said red ball") == [("eating", 4, 8, "confirmed")]
    go_to(page, 3)
    press("[", until="0:03.0")
    go_to(page, 9)
    assert press("]", until="0:09.0") == [("eating", 3, 9, "confirmed")]
    assert next(client.segments(SegmentFilter(trip.trip_id))).segment.review.reviewer == "night shift"
    page.keyboard.press("[")
    expect(page.get_by_text("Not saved. The end must be")).to_be_visible()
    assert press("u", until="unreviewed") == [("red_ball", 4, 8, "unreviewed")]
    page.keyboard.press("a")
    go_to(page, 11)
    assert press("a", "smoking", "Enter", until="added by a reviewer")[1] == ("smoking", 9, 11, "confirmed")
    for time_s in (0, 2):
        go_to(page, time_s)
        page.keyboard.press("n")
    expect(page.locator("#segment")).to_be_hidden()
    expect(page.locator(".lane .normal")).to_have_count(1)
    page.keyboard.press("u")
    expect(page.locator(".lane .normal")).to_have_count(0)


def test_a_phone_shows_one_pane_at_a_time_and_says_when_a_trip_or_the_cluster_has_gone(
    page, cluster, client, ball_video
):
    trip = stored.trip(cluster.settings, [View(ball_video)], [("red_ball", 4, 8)], vehicle_id="long" * 50)
    page.set_viewport_size({"width": 375, "height": 700})
    show(page, cluster, trip)
    page.locator("#list a").click()
    expect(page.get_by_role("button", name="Confirm")).to_be_in_viewport()
    expect(page.locator("nav")).to_be_hidden()
    assert page.evaluate("[...document.querySelectorAll('html, main')].every((each) => each.scrollWidth <= 375)")
    client.erase(trip_id=trip.trip_id)
    expect(page.get_by_text("It has been erased")).to_be_visible()
    page.get_by_role("button", name="All segments").click()
    page.route("**/api/*", lambda route: route.abort())
    page.get_by_role("tab", name="Trips").click()
    expect(page.get_by_text("The trips could not be loaded")).to_be_visible()
    expect(page.get_by_text("Not connected")).to_be_visible()


def test_another_site_in_the_same_browser_can_neither_read_nor_act(browser, cluster, client, ball_video):
    trip = stored.trip(cluster.settings, [View(ball_video)], [("red_ball", 4, 8)])
    (found,) = client.segments(SegmentFilter(trip.trip_id))
    script = """async ([url, segmentId]) => {
      const request = { method: "POST", body: JSON.stringify({ segmentId, verdict: "VERDICT_DISMISSED" }) };
      await fetch(`${url}/api/ReviewSegment`, { ...request, mode: "no-cors" }).catch(() => {});
      const frame = Object.assign(document.createElement("iframe"), { src: url });
      await new Promise((resolve) => ((frame.onload = resolve), document.body.append(frame)));
      const headers = { "Content-Type": "application/json" };
      return fetch(`${url}/api/ReviewSegment`, { ...request, headers }).then(() => "read", () => "refused");
    }"""
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as site,
        browser.new_page() as other,
    ):
        threading.Thread(target=site.serve_forever, daemon=True).start()
        other.goto(f"http://127.0.0.1:{site.server_port}")
        assert other.evaluate(script, [cluster.page, found.segment_id]) == "refused"
        assert "Cabinscope" not in other.frames[1].content()
        site.shutdown()
    assert list(client.segments(SegmentFilter(trip.trip_id))) == [found]


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({"Host": "rebound.example"}, b"{}", 403),
        ({"Origin": "http://127.0.0.1:1"}, b"{}", 403),
        ({"Sec-Fetch-Site": "same-site"}, b"{}", 403),
        ({"Content-Type": "text/plain"}, b"{}", 403),
        ({}, b"[" * 5000, 400),
        ({}, b"\xff", 400),
        ({}, b" " * 70_000, 413),
    ],
    ids=range(7),
)
def test_a_request_that_the_page_would_not_make_is_refused(cluster, headers, body, status):
    with pytest.raises(HTTPError) as refused:
        urlopen(Request(f"{cluster.page}/api/ListSegments", body, {"Content-Type": "application/json"} | headers))
    assert refused.value.code == status
