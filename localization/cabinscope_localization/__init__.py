"""Distributions to segments, and the gRPC service that serves them."""
