"""The localization service: records fused windows, and serves what is found in them."""

from collections.abc import Sequence

from cabinscope_core import metrics
from cabinscope_core.access import Access
from cabinscope_core.bus import Stream
from cabinscope_core.codec import Message
from cabinscope_core.database import Database
from cabinscope_core.rpc import serving
from cabinscope_core.service import Service
from cabinscope_core.windows import Fused, TripEnd
from cabinscope_localization.queries import Queries
from cabinscope_localization.recorder import Recorder
from cabinscope_localization.reviews import Reviews
from cabinscope_localization.watching import Watchers

BATCH = 256


def run(service: Service) -> None:
    settings = service.settings
    database = Database(settings)
    access, watchers = Access(settings, database), Watchers(database, service.stopping)
    recorder = Recorder(database, service.bundles)

    def record(messages: Sequence[Message[Fused | TripEnd]]) -> list[None]:
        recorded = recorder.record(messages)
        for tenant in recorded.tenants_with_events:
            watchers.wake(tenant)
        seen = [each.body.distribution is not None for each in messages if isinstance(each.body, Fused)]
        metrics.WINDOWS.labels("observed").inc(sum(seen))
        metrics.WINDOWS.labels("unobserved").inc(len(seen) - sum(seen))
        for trip_id in recorded.finished_trips:
            service.bus.forget(trip_id)
        return [None] * len(messages)

    servicers = Queries(access, database, service.bundles, watchers), Reviews(access, database, service.bundles)
    with serving(servicers, settings, settings.localization_port):
        service.report_backlog(Stream.FUSED)
        service.consume(Stream.FUSED, record, batch=BATCH)
        service.run_until_stopped()
