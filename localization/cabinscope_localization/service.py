"""The localization service: records fused windows, and serves what is found in them."""

from collections.abc import Sequence
from functools import partial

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
from cabinscope_protos.v1 import localization_pb2, localization_pb2_grpc

BATCH = 256


def run(service: Service) -> None:
    settings = service.settings
    database = Database(settings)
    recorder, queries = (
        Recorder(database, service.bundles),
        Queries(Access(settings, database), database, service.stopping),
    )

    def record(messages: Sequence[Message[Fused | TripEnd]]) -> list[None]:
        recorded = recorder.record(messages)
        for tenant in recorded.tenants_with_events:
            queries.wake_watchers(tenant)
        seen = [each.body.distribution is not None for each in messages if isinstance(each.body, Fused)]
        metrics.WINDOWS.labels("observed").inc(sum(seen))
        metrics.WINDOWS.labels("unobserved").inc(len(seen) - sum(seen))
        for trip_id in recorded.finished_trips:
            service.bus.forget(trip_id)
        return [None] * len(messages)

    register = partial(localization_pb2_grpc.add_LocalizationServiceServicer_to_server, queries)
    descriptor = localization_pb2.DESCRIPTOR.services_by_name["LocalizationService"]
    with serving({descriptor: register}, settings, settings.localization_port):
        service.report_backlog(Stream.FUSED)
        service.consume(Stream.FUSED, record, batch=BATCH)
        service.run_until_stopped()
