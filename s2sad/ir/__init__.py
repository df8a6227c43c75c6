"""The typed, structured IR that every stage reads and writes, and its analyses."""
