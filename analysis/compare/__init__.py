"""Phases in; groups, ratios, claims, capacity, crashes and the gate out."""
