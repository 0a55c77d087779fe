"""Carries a plan out, watches it, stops it, and cleans up."""
