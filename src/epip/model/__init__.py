"""Forests, their learners and the ensemble. Arrays only: nothing here knows genomics."""
