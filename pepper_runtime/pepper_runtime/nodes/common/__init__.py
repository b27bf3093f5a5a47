"""Infrastructure that every node shares: lifecycle, parameters, QoS, topics and the executor."""
