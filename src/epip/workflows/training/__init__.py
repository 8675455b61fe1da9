"""From labelled pairs to ensembles."""
