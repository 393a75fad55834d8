"""Prove that a project's checks can fail."""
