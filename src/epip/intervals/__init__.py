"""Chromosome names, overlaps and sums along a chromosome."""
