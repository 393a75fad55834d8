"""The tools that own a repository's git hooks, and write them anew whenever they sync."""
