"""Pure: an edit and the files it reads, to a set of file changes."""
