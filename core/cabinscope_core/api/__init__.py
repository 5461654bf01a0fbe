"""Values to and from the messages of the gRPC API. Each pair of functions stands together."""
