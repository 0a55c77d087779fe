"""What YCSB reads and writes."""
