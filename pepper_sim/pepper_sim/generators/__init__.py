"""Procedurally generated scenes and reach targets, for benchmarks and training."""
