"""The nodes' inputs and outputs. Each module converts between one group of topics and the core's types."""
