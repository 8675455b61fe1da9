"""The public functions, a file for each command."""
