"""Observations, actions and ONNX inference of the learned policies."""
