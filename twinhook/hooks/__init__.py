"""What the git hooks judge, and when they block."""
