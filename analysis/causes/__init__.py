"""Says why: what limited a phase, and what caused each stall. docs/why.md has the rules."""
