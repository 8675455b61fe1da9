"""What a command is given: the genome, the samples and their candidate pairs."""
