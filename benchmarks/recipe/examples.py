"""Labelled pairs as examples, with one chosen set of inputs."""

import polars as pl

from epip.labels.labelled import LabelledPairs
from epip.methods.boosted.dropout import Examples
from epip.methods.boosted.features.catalogue import feature_matrix
from epip.methods.boosted.features.inputs import least_inputs, supported_kinds, usable
from epip.methods.boosted.features.sample_tracks import SampleTracks
from epip.samples.loaded import LoadedSample


def examples_of(
    sample: LoadedSample, table: pl.DataFrame, kind: str | None = None, hidden=(), measured=False
) -> Examples:
    """With the inputs of `kind`, or else all, less the `hidden` ones.

    `measured` lets in the sample's loops and contact map, which is sound for CRISPR's labels.
    """
    labelled = LabelledPairs.listed(sample, table, "")
    tracks = SampleTracks.of(sample if measured else labelled.sample)
    inputs = usable((least_inputs(tracks.inputs, kind) if kind else tracks.inputs) - set(hidden))
    about = labelled.pairs.select(
        "chrom",
        "label",
        "distance",
        sample=pl.lit(sample.name),
        kind=pl.lit(supported_kinds(inputs)[0]),
        emphasis=1.0,
        offset=0.0,
    )
    matrix = labelled.matrix(lambda pairs: feature_matrix(tracks.block(pairs, inputs)))
    return Examples(matrix.values.T, about)


def outside(examples: Examples, chromosomes) -> Examples:
    return examples.where(~pl.col("chrom").is_in(list(chromosomes)))
