"""Ask of a project as it stands which of its checks are decoration."""
