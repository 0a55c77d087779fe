"""Reaches and prepares machines."""
