"""The public functions, one for each command. They own files, logging and parallelism."""
