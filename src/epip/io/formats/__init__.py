"""Files to tables, one module a format."""
