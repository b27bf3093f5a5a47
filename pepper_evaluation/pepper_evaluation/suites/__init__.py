"""One module per family of benchmark suites."""
