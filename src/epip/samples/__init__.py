"""Samples: their assays, the ways to name their files, and their active elements."""
