"""The server that lets a coding agent use twinhook."""
