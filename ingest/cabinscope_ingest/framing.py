"""Makes one feed's picture out of a frame: a fixed region, or one that follows the driver."""

from typing import cast

import cv2
from av.video.frame import VideoFrame

from cabinscope_core.manifest import Feed
from cabinscope_core.results import Reason
from cabinscope_core.views import Placement
from cabinscope_core.windows import Pixels
from cabinscope_ingest.driver_finder import DriverFinder
from cabinscope_ingest.exposure import corrected
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.pictures import Converter, part_of
from cabinscope_ingest.visibility import seat_fault

SEARCH_SIZE = 960
"""The longer side, in pixels, of the picture in which the driver is looked for and from which their crop is cut."""


class Framer:
    def __init__(self, feed: Feed, placement: Placement, detector: FaceDetector) -> None:
        self._feed = feed
        self.region = feed.crop.within(placement.crop)
        self.crop = self.region
        """The part of the upright picture that the feed last showed."""
        self.finder = DriverFinder(detector, placement.driver_side)
        # Each keeps the scaler for its own size of picture.
        self._for_feed, self._for_search = Converter(placement), Converter(placement)

    def picture(self, frame: VideoFrame, pixel_aspect: float, *, may_move: bool) -> Pixels | Reason:
        """[size, size, 3], or why there is none. The driver is looked for only when the crop `may_move`."""
        if self._feed.follow_driver:
            return self._around_driver(frame, pixel_aspect, may_move)
        if self._feed.follow_face:
            return self._around_face(frame, pixel_aspect, may_move)
        return self._for_feed.picture(frame, self.region, self._feed.size)

    def _searched(self, frame: VideoFrame, pixel_aspect: float) -> Pixels:
        return self._for_search.in_proportion(frame, pixel_aspect, self.region, SEARCH_SIZE)

    def _around_driver(self, frame: VideoFrame, pixel_aspect: float, may_move: bool) -> Pixels | Reason:
        whole = self._searched(frame, pixel_aspect)
        if may_move:
            self.finder.look(corrected(whole), check_rotation=True)
        if isinstance(crop := self.finder.driver_crop(), Reason):
            return crop
        self.crop, size = crop.within(self.region), self._feed.size
        picture = cast(Pixels, cv2.resize(part_of(whole, crop), (size, size), interpolation=cv2.INTER_AREA))
        return seat_fault(picture, self.finder.sees_face) or corrected(picture)

    def _around_face(self, frame: VideoFrame, pixel_aspect: float, may_move: bool) -> Pixels | Reason:
        if may_move:
            self.finder.look(corrected(self._searched(frame, pixel_aspect)))
        if isinstance(crop := self.finder.face_crop(), Reason):
            return crop
        self.crop = crop.within(self.region)
        return self._for_feed.picture(frame, self.crop, self._feed.size)
