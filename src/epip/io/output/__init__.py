"""Results to files and streams."""
