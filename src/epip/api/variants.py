"""`epip variants`."""

from collections.abc import Callable, Iterator
from typing import Unpack

import polars as pl

from epip.analysis.variants.assembly import checked_variants
from epip.analysis.variants.study import study_variants
from epip.api.scoring_call import ScoringCall
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.errors import EpipError
from epip.io.output.atomic import together
from epip.io.output.destination import Output
from epip.io.output.links import Format, public
from epip.io.source import Input
from epip.methods.loading import ModelChoice
from epip.progress import Journal, tracked
from epip.samples.loaded import LoadedSample
from epip.samples.sample import Sample


def variants(
    variants: Input,
    *,
    variants_assembly: str | None = None,
    chain: Input | None = None,
    model: ModelChoice = None,
    all_pairs: bool = False,
    per_gene: bool = False,
    per_sample: bool = False,
    output: Output = None,
    stream: bool = False,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Find variants' enhancers and genes, and the samples that they are enriched in.

    Args:
        variants: A VCF, a BED file, or a table from a GWAS or its fine-mapping.
        variants_assembly: The variants' assembly, where their file does not show it.
        chain: A UCSC chain file that lifts them to the peaks' assembly.
        model: A `Model` or its file; by default, the shipped model.
        all_pairs: List every gene in reach, not just the called ones and the best.
        per_gene: Return the ranked genes of each credible set instead.
        per_sample: Return each sample's enrichment instead.
        output: A file for the links. `<name>.genes.<suffix>` and `<name>.samples.<suffix>` beside
            it get the other two tables.
        stream: Write `output` a part at a time and return only the enrichment, to save memory.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        Each variant's links, ranked. One that hits nothing gets a row that says what is nearest.

    Example:
        In the folder that `epip demo` writes:

        >>> leads = pl.DataFrame({"snp": ["rs1"], "chrom": ["chr1"], "pos": [103_100]})
        >>> genes = epip.variants(leads, per_gene=True, genes="genes.bed", samples="samples.tsv")
        >>> genes.select("gene", "basis").row(0)
        ('SIM1', 'promoter')
    """
    if per_gene and per_sample:
        raise EpipError("Give only one of `per_gene` and `per_sample`.")
    call = ScoringCall.of(
        "variants", model, dataset, inputs, filters=True, variants=variants, chain=chain
    )
    dataset, destination = call.dataset, call.destination(output)
    Format.choose(destination.path)
    for_genes, for_samples = destination.beside("genes"), destination.beside("samples")
    journals = [Journal("variants")]
    found = checked_variants(dataset, journals[0], variants_assembly)
    assert found is not None

    def load(sample: Sample) -> LoadedSample:
        journals.append((loaded := call.dataset.load(sample)).journal)
        return loaded

    samples = map(load, tracked(dataset.samples, "samples", len(dataset.samples)))
    study = study_variants(dataset, call.model, samples, found, all_pairs)
    options = {"all": all_pairs, "variants_assembly": variants_assembly}
    record = call.record(options, journals[1:]) | {"variants": journals[0].summary()}
    tables: dict[str, Callable[[], Iterator[pl.DataFrame]]] = {
        "links": study.link_parts,
        "genes": study.gene_parts,
        "samples": lambda: iter([study.samples]),
    }
    chosen = "genes" if per_gene else "samples" if per_sample else "links"
    places = (
        {"links": destination, "genes": for_genes, "samples": for_samples}
        if for_genes
        else {chosen: destination}
    )
    result = study.samples if stream else pl.concat(tables[chosen]())
    with together():
        for name, place in places.items():
            parts = iter([result]) if name == chosen and not stream else tables[name]()
            place.write_parts(parts, lambda: record)
    return public(result)
