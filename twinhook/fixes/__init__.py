"""A change as worlds and candidates, and the policy of the hooks."""
