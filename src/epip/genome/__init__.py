"""What all samples of a genome share: assemblies, promoters, motifs, the panel, synteny."""
