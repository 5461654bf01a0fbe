"""The gRPC API as .proto files, with the stubs that `make protos` generates from them."""
