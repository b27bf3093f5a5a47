"""One module per command. A command imports its dependencies when it runs, so that `--help` starts quickly."""
