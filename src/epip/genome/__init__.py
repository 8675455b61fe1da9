"""What all samples of a genome share: assemblies, promoters and motifs."""
