"""Says what is wrong with a camera's framing, and what to do about it."""

from collections.abc import Iterator

from cabinscope_core.results import Reason
from cabinscope_ingest.driver_finder import DriverFinder

MIN_FACE_PIXELS = 40
"""With a face narrower than this, a cigarette or the edge of a phone is less than a pixel or two wide."""
MIN_ROOM_BELOW = 1.0
"""From the middle of the face to the bottom of the picture, in face widths."""

_REMEDIES = {
    Reason.NO_FRAMES: "There is no video at this time.",
    Reason.DAMAGED: "The video is damaged at this time.",
    Reason.TRUNCATED: "The file ends before this time.",
    Reason.COVERED: "The lens is covered, or the picture is black or white.",
    Reason.FROZEN: "The picture does not change: the camera or its recorder has frozen.",
    Reason.DARK: "The driver's seat is too dark to see: use a camera with infrared light.",
    Reason.BLURRED: "The picture is blurred: clean the lens, or focus it.",
    Reason.NOISE: "The picture is static: check the camera's cable.",
    Reason.NO_FACE: "No face was found, and this feed needs one: aim the camera at the driver.",
    Reason.NO_DRIVER: "No driver is seen: the seat is empty or hidden, or the camera points elsewhere.",
    Reason.UNKNOWN_DRIVER: "Two people could each be the driver: give --driver-side left or --driver-side right.",
}


def remedy(reason: Reason, finder: DriverFinder) -> str:
    """For a picture that cannot be used."""
    if reason is Reason.ROTATED:
        return f"The picture is not upright: turn it {finder.rotation.degrees} degrees further with --rotate."
    return _REMEDIES[reason]


def framing_problems(finder: DriverFinder, width_pixels: float) -> Iterator[str]:
    """For a usable picture in which the driver was looked for. `width_pixels` is that picture's own width."""
    if finder.seats.driver is None:
        yield "No face was found, so the whole picture is scored and small objects can be missed: try --crop."
        return
    face = finder.seats.driver.face
    if face.width * width_pixels < MIN_FACE_PIXELS:
        yield f"The driver's face is only {face.width * width_pixels:.0f} pixels wide: move the camera closer."
    if min(face.x, 1 - face.x, face.y) < 0.55 * face.width:
        yield "The driver's head is at the edge of the picture, so a phone at the ear can be out of view."
    if finder.height - face.y < MIN_ROOM_BELOW * face.width:
        yield "The picture ends just below the driver's face, so the hands are out of view: aim the camera lower."


def choice_of_driver(finder: DriverFinder) -> str | None:
    """Which of several people was taken as the driver, where the user did not say."""
    driver, passengers = finder.seats.driver, finder.seats.passengers
    if not driver or not passengers or finder.side:
        return None
    nearest_to_camera = max(passengers, key=lambda face: face.width)
    chosen, other = ("left", "right") if driver.face.x < nearest_to_camera.x else ("right", "left")
    return f"The person on the {chosen} is taken as the driver. If that is wrong, give --driver-side {other}."
