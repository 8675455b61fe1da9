"""Where work runs, and batches that can be resumed."""
