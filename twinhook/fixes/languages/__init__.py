"""One module a language: read a file into an outline, without running it."""
