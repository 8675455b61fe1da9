"""Labels from contact matrices and loop lists, and the pairs that carry them."""
