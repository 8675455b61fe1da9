"""Forests, their kernel and their learners. Arrays only: nothing here knows genomics."""
