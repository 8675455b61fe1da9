"""Inputs and outputs, with no biology."""
