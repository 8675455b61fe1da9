"""What is done with scores: tables of pairs, comparisons, variants and explanations."""
