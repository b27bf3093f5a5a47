"""Training environments: tasks of the batched simulator, and their Gymnasium interfaces."""
