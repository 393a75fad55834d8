"""Test runners. Each folder declares its tool in `__init__.py`, and reads a run in `adapter.py`."""
