"""Training and testing methods on held-out folds."""
