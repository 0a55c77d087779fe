"""Findings, facts and figures in, sentences out."""
