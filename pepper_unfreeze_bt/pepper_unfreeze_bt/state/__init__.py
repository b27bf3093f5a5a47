"""The state that outlives a tick. Each class owns its data, and leaves change it only through its methods."""
