"""The gate at which a coding agent stops, and its installer."""
