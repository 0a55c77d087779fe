"""Whether to believe a phase, and why not."""
