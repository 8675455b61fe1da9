"""From variants to their enhancers, their genes and the samples that they act in."""
