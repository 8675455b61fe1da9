"""Accuracy, speed, and the recipe of the shipped model. Each needs the public data."""
