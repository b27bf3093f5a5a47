"""Validating file readers and atomic file output."""
