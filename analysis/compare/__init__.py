"""Phases set against each other, and against published claims."""
