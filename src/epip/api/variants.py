"""`epip variants`."""

from typing import Unpack

import polars as pl

from epip.analysis.variants.study import checked_variants, study_variants
from epip.api.scoring_call import ScoringCall
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.errors import EpipError
from epip.io.output.destination import Output, path_beside
from epip.io.output.links import Format, public
from epip.io.source import Input, Source
from epip.methods.loading import ModelChoice
from epip.progress import Journal, tracked
from epip.samples.loaded import LoadedSample
from epip.samples.sample import Sample


def variants(
    variants: Input,
    *,
    model: ModelChoice = None,
    all_pairs: bool = False,
    per_gene: bool = False,
    per_sample: bool = False,
    output: Output = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Find variants' enhancers and genes, and the samples that they are enriched in.

    Args:
        variants: A VCF, a BED file, or a table from a GWAS or its fine-mapping.
        model: A `Model` or its file; by default, the shipped model.
        all_pairs: List every gene in reach, not just the called ones and the best.
        per_gene: Return the ranked genes of each credible set instead.
        per_sample: Return each sample's enrichment instead.
        output: A file for the links. `<name>.genes.<suffix>` and `<name>.samples.<suffix>` beside
            it get the other two tables.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        Each variant's links, ranked. One that hits nothing gets a row that says what is nearest.
    """
    if per_gene and per_sample:
        raise EpipError("Give only one of `per_gene` and `per_sample`.")
    source = Source.of(variants)
    call = ScoringCall.of("variants", model, dataset, inputs, filters=True).reading(
        "variants", source
    )
    dataset, destination = call.dataset, call.destination(output)
    Format.choose(destination.path)
    for_genes, for_samples = (
        call.destination(path_beside(destination.path, part)) for part in ("genes", "samples")
    )
    journals = [Journal("variants")]
    found = checked_variants(source, dataset, journals[0])

    def load(sample: Sample) -> LoadedSample:
        journals.append((loaded := call.dataset.load(sample)).journal)
        return loaded

    samples = map(load, tracked(dataset.samples, "samples", len(dataset.samples)))
    study = study_variants(dataset, call.model, samples, found, all_pairs)
    record = call.record({"all": all_pairs}, journals[1:]) | {"variants": journals[0].summary()}
    genes = study.genes() if per_gene or for_genes else pl.DataFrame()
    chosen = genes if per_gene else study.samples if per_sample else study.links
    destination.deliver(study.links if for_genes else chosen, lambda: record)
    for_genes.deliver(genes, lambda: record)
    for_samples.deliver(study.samples, lambda: record)
    return public(chosen)
