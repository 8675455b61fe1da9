"""The boosted method's features, and the ranked tracks that they are computed from."""
