"""Reads what engines say of themselves. A system's description names its `engine_readers`."""
