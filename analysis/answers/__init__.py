"""What capacity searches and crashes found."""
