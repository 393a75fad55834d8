"""Run the tests and twins of a change: on the new code, on the old code, and under suggestions."""
