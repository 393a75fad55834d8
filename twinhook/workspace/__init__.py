"""Backups, journal, lock and private copies: the only code that writes to a tree."""
