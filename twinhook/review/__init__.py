"""The policy on a change: which twins it affects."""
