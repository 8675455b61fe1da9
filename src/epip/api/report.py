"""`epip report`."""

from collections.abc import Sequence
from typing import Unpack

import polars as pl

from epip.analysis.comparing.conditions import conditions_of
from epip.analysis.loci import check_locus
from epip.analysis.reporting.content import notable_genes, page_content
from epip.analysis.reporting.data import page_data, page_tables
from epip.analysis.reporting.links import page_links
from epip.analysis.variants.assembly import checked_variants
from epip.analysis.variants.study import study_variants
from epip.api.scoring_call import ScoringCall
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.io.source import Input, PathLike
from epip.methods.loading import ModelChoice
from epip.methods.model import Target
from epip.plotting.page import render_page
from epip.progress import Journal, merged_cautions


def report(
    *,
    output: PathLike,
    loci: str | Sequence[str] = (),
    title: str = "epip report",
    score: Target | None = None,
    variants: Input | None = None,
    variants_assembly: str | None = None,
    chain: Input | None = None,
    model: ModelChoice = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Write one self-contained HTML page that answers for any gene or region.

    Args:
        output: The page's file.
        loci: The genes or regions to offer, and open at; by default, those that stand out most.
        title: The page's heading.
        score: The score that is drawn and compared; `regulation` by default.
        variants: A file of variants to add, as for `epip.variants`.
        variants_assembly: The variants' assembly, where their file does not show it.
        chain: A UCSC chain file that lifts them to the peaks' assembly.
        model: A `Model` or its file; by default, the shipped model.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        Each sample's called links, the best first, without genes' own promoters.

    Example:
        In the folder that `epip demo` writes:

        >>> inputs = {"genes": "genes.bed", "samples": "samples.tsv"}
        >>> links = epip.report(output="page.html", cells="resting", **inputs)
        >>> links["regulation"].is_sorted(descending=True)
        True
    """
    call = ScoringCall.of(
        "report", model, dataset, inputs, filters=True, variants=variants, chain=chain
    )
    dataset, destination = call.dataset, call.destination(output)
    chosen, journal = call.model.main_score(score), Journal("report")
    loci = [loci] if isinstance(loci, str) else list(loci)
    for locus in loci:
        check_locus(dataset, locus)
    marked = checked_variants(dataset, journal, variants_assembly)
    samples = call.load_samples()
    links = page_links(dataset, call.model, conditions_of(dataset, samples), chosen, journal)
    study = study_variants(dataset, call.model, links.samples, marked) if marked else None
    journals = [journal, *(sample.journal for sample in (*samples, *links.samples))]
    journals += [links.comparison.experiment.journal] if links.comparison else []
    journals = list({id(own): own for own in journals if own.notes}.values())
    options = {"loci": loci, "title": title, "score": chosen}
    record = call.record(options, (sample.journal for sample in samples))
    model_name, tables = str(call.opened.source or "a model in memory"), page_tables(links, study)
    page = render_page(
        page_data(dataset, links, tables, study, loci or notable_genes(links)),
        [model_name, *(source.name for _, source in dataset.sources())],
        title=title,
        model_name=model_name,
        record=record,
        tables=tables,
        has_variants=study is not None,
        warnings=merged_cautions(caution for own in journals for caution in own.warnings),
        notes=[(own.sample, dict.fromkeys(own.notes)) for own in journals],
        files=[(sample.name, file) for sample in samples for file in sample.quality],
        **page_content(dataset, links),
    )
    with destination.open(lambda: record) as stream:
        stream.write(page.encode())
    called = pl.concat(map(links.of_sample, range(len(links.samples))))
    return called.filter(pl.col("class") != "self-promoter").sort(
        chosen, descending=True, maintain_order=True
    )
