"""`epip variants`."""

from dataclasses import replace
from typing import Unpack

import polars as pl

from epip.analysis.variants import variant_links
from epip.api.scoring_call import ScoringCall
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.io.formats.variants import read_variants
from epip.io.output.destination import Output
from epip.io.output.links import Format
from epip.io.source import Input, Source
from epip.methods.loading import ModelChoice
from epip.progress import Journal, tracked
from epip.samples.checks import check_regions, check_stated_genome


def variants(
    variants: Input,
    *,
    model: ModelChoice = None,
    all_pairs: bool = False,
    output: Output = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Find, in each sample, the enhancers that variants lie in, and their genes.

    Args:
        variants: A VCF, a BED file or a GWAS table.
        model: A `Model` or its file; by default, the shipped model.
        all_pairs: List every gene in reach, not just the called ones and the best.
        output: A file to write the table to.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        Each variant's links, ranked. One that hits nothing gets a row that says so.
    """
    source = Source.of(variants)
    call = ScoringCall.of("variants", model, dataset, inputs, filters=True)
    call = replace(call, dataset=call.dataset.also_reading("variants", source))
    dataset, destination = call.dataset, call.destination(output)
    Format.choose(destination.path)
    found = read_variants(source)
    Journal("variants").read(source)
    check_stated_genome(source, found.assembly, found.sizes, dataset.reference)
    listed = found.rows.with_row_index("number")
    if "chr23" not in dataset.reference.promoters_by_chromosome:  # PLINK's name for human chrX.
        listed = listed.with_columns(pl.col("chrom").replace("chr23", "chrX"))
    check_regions(source, listed.drop_nulls("chrom"), dataset.reference)
    tables, journals = [], []
    for sample in map(dataset.load, tracked(dataset.samples, "samples", len(dataset.samples))):
        tables.append(variant_links(dataset, call.model, sample, listed, all_pairs))
        journals.append(sample.journal)
    table = pl.concat(tables).sort("number", maintain_order=True).drop("number")
    return destination.deliver(table, lambda: call.record({"all": all_pairs}, journals))
