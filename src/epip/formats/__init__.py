"""Files to tables and back, one module a format."""
