"""Results folder in; tables, verdicts and report out. Nothing here touches a host."""
