"""The navigator's action servers, `FollowPath` and `Unfreeze`."""
