"""The rules. Each has a `trigger`, which says what wakes it, and `judge`, which gives its findings."""
