"""Features of pairs: the paper's, and the context features of the boosted method."""
