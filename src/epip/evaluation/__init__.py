"""Splits, cross-validation, metrics, baselines and rivals."""
