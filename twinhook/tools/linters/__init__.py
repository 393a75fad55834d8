"""Linters and type checkers. Each folder declares its tool in `__init__.py`, and reads a run in `adapter.py`."""
