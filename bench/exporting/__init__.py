"""Exports models with their own libraries, in the environment of `bench.exporters`."""
