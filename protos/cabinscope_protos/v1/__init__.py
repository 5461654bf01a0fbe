"""The public API, package `cabinscope.v1`."""
