"""Runs one thread for each trip that this worker has claimed, and keeps the claims alive meanwhile."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

import structlog

from cabinscope_core.bus import CLAIM_MS, Bus, Claim, ClaimLostError
from cabinscope_core.service import PASSING_ERRORS

PAUSE_AFTER_FAILURE_S = 1

Work = Callable[[Claim], bool]
"""Sends a trip, and returns whether all of it is now on the bus."""

log = structlog.get_logger()


class Claims:
    """Its methods are for one thread, which calls `tend` several times a second."""

    def __init__(self, bus: Bus) -> None:
        self._bus, self._renewed_at = bus, 0.0
        self.running: dict[str, tuple[Claim, Future[bool]]] = {}

    def start(self, trip_id: str, work: Work, on_done: Callable[[], None] = lambda: None) -> bool:
        """Returns whether the trip was free."""
        self._renew()  # Trying thousands of trips can take longer than a claim lasts.
        if trip_id in self.running or not (claim := self._bus.claim(trip_id)):
            return False
        outcome: Future[bool] = Future()
        outcome.add_done_callback(lambda _: on_done())
        self.running[trip_id] = claim, outcome
        threading.Thread(target=lambda: outcome.set_result(_attempt(trip_id, work, claim)), daemon=True).start()
        return True

    def tend(self) -> None:
        for trip_id, (claim, outcome) in list(self.running.items()):
            if outcome.done():
                del self.running[trip_id]
                claim.keep() if outcome.result() else claim.release()
        self._renew()

    def drain(self) -> None:
        """At shutdown, give each claim up, so that the next worker need not wait for it to lapse."""
        for _, outcome in self.running.values():
            outcome.result()
        with suppress(*PASSING_ERRORS):
            self.tend()

    def _renew(self) -> None:
        if time.monotonic() - self._renewed_at > CLAIM_MS / 4000:
            self._renewed_at = time.monotonic()
            for claim, _ in self.running.values():
                claim.renew()


def _attempt(trip_id: str, work: Work, claim: Claim) -> bool:
    """After a failure the claim is given up, and the next one takes the trip on from what is stored."""
    try:
        return work(claim)
    except ClaimLostError:
        return False
    except PASSING_ERRORS as error:
        log.warning("a trip will be tried again", trip_id=trip_id, cause=str(error))
    except Exception:
        log.exception("unexpected failure; a trip will be tried again", trip_id=trip_id)
    time.sleep(PAUSE_AFTER_FAILURE_S)
    return False
