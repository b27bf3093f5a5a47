"""The action leaves of the behavior trees. The condition leaves are in `pepper_unfreeze_bt.conditions`."""
