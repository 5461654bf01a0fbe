"""The gRPC service through which an admin erases a driver, a vehicle or a trip."""

import grpc

from cabinscope_core.access import Access
from cabinscope_core.api.trips import receipt_message
from cabinscope_core.database.tokens import Scope
from cabinscope_ingest.erasing import Eraser
from cabinscope_protos.v1 import privacy_pb2 as pb
from cabinscope_protos.v1 import privacy_pb2_grpc


class PrivacyApi(privacy_pb2_grpc.PrivacyServiceServicer):
    def __init__(self, access: Access, eraser: Eraser) -> None:
        self._access, self._eraser = access, eraser

    def Erase(self, request: pb.EraseRequest, context: grpc.ServicerContext) -> pb.EraseResponse:
        with self._access.call(context, Scope.ADMIN) as tenant:
            column = request.WhichOneof("subject") or "trip_id"
            return receipt_message(self._eraser.erase(tenant, column, getattr(request, column)))
