"""What a reader needs to know beside a figure."""
