"""The benchmark suites, and the replay of recorded bags."""
