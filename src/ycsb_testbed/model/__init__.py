"""The vocabulary that the other packages share."""
