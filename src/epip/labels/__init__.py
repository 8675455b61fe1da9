"""Labels for pairs, from contact matrices and loop lists."""
