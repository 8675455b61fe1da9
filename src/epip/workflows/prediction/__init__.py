"""Scoring pairs, for one sample or many."""
