"""The output files of an episode: its trace, its result and its HTML report."""
