"""Refuse files that do not belong to the genes' genome, before any long work."""

from dataclasses import dataclass

import polars as pl

from epip.errors import input_error
from epip.genome.assemblies import SAME_ASSEMBLY, Assembly
from epip.genome.built_in import HUMAN, other_release
from epip.genome.pileup import MOTIF_MARGIN, TSS_MARGIN, Pileup, pileup
from epip.genome.recognition import assembly_of_sizes, likelier_release
from epip.genome.reference import Reference
from epip.intervals.chromosomes import in_order
from epip.io.formats.coverage import stated_sizes
from epip.io.formats.peaks import Peaks, whole_peaks
from epip.io.source import Source
from epip.samples.assays import ACCESSIBILITY, AT_PROMOTERS, COHESIN

_OVERRIDE = "or, if you are sure that they match, give `assembly_check=False`"


@dataclass(frozen=True)
class Quality:
    """What the checks saw in one file of an assay."""

    assay: str
    file: str
    peaks: int | None = None
    median_width: int | None = None
    has_signal: bool = True
    tss_enrichment: float | None = None


def check_regions(source: object, regions: pl.DataFrame, reference: Reference) -> None:
    """Any file of intervals shares a chromosome with the genes and stays within it."""
    theirs, ours = set(regions["chrom"].unique()), reference.promoters_by_chromosome
    if ours and theirs.isdisjoint(ours):
        problem = (
            f"no chromosome in common with the genes: it has {', '.join(in_order(theirs)[:3])[:80]}"
            f" where they have {', '.join(in_order(ours)[:3])[:80]}"
        )
        raise input_error(source, problem, "Give files of one genome that name chromosomes alike")
    if reference.assembly is not None:
        reference.assembly.check(source, regions)


def check_assay(
    assay: str, source: Source, peaks: Peaks | None, reference: Reference, strict: bool
) -> Quality:
    """Unless `strict` is off, peaks must also pile up at TSSs and motifs as that assay's do."""
    if peaks is None:
        if reference.assembly is not None:
            reference.assembly.check_sizes(source, stated_sizes(source))
        return Quality(assay, source.name)
    table = whole_peaks(peaks.table)
    check_regions(source, table, reference)
    enrichment = None
    if assay in AT_PROMOTERS:
        at_genes = pileup(table, reference.genes.select("chrom", position="tss"), TSS_MARGIN)
        enrichment = round(at_genes.enrichment, 1)
        if strict:
            _require_at_genes(assay, source, at_genes, table, reference.assembly_name)
    motifs = reference.motifs
    if motifs is None and assay not in AT_PROMOTERS:
        motifs = reference.built_in_motifs
    if strict and motifs is not None and assay in ("CTCF", *COHESIN, *ACCESSIBILITY):
        at_motifs = pileup(table, motifs.select("chrom", position="start"), MOTIF_MARGIN)
        if at_motifs.is_absent:
            problem = _no_pileup(assay, "CTCF motifs", at_motifs)
            raise input_error(source, problem, f"{SAME_ASSEMBLY}, {_OVERRIDE}")
    if strict and assay in (*AT_PROMOTERS, "CTCF", *COHESIN):
        check_release(source, peaks.table, reference)
    width = int((table["end"] - table["start"]).sort()[len(table) // 2])
    return Quality(assay, source.name, len(table), width, peaks.has_signal, enrichment)


def check_release(source: object, regions: pl.DataFrame, reference: Reference) -> None:
    """Refuse regions that fit the genome's other release clearly better."""
    if (name := reference.assembly_name) and (other := likelier_release(regions, name)):
        problem = f"its regions lie at the known sites of {other}, and not those of {name}"
        raise input_error(source, problem, f"{SAME_ASSEMBLY}, {_OVERRIDE}")


def check_reads(source: Source, peaks_file: Source, peaks: pl.DataFrame) -> None:
    """Peaks must lie on the genome that a BAM or bigWig states."""
    if source.is_folder or not (sizes := stated_sizes(source)):
        return
    Assembly(source.name, sizes).check(peaks_file, peaks)
    if (name := assembly_of_sizes(sizes)) and (other := likelier_release(peaks, name)):
        problem = f"its regions lie at the known sites of {other}, but {source} is on {name}"
        raise input_error(peaks_file, problem, SAME_ASSEMBLY)


def _require_at_genes(
    assay: str, source: Source, found: Pileup, peaks: pl.DataFrame, assembly: str | None
) -> None:
    # Distal peaks miss the TSSs on the right assembly too, which its other open sites then show.
    other = other_release(assembly) if found.is_absent and assembly in HUMAN else None
    if found.is_depleted or (other and likelier_release(peaks, other) == assembly):
        problem = f"{assay} peaks avoid the genes' TSSs, so every gene would look silent"
        remedy = f"Give all the peaks here and the distal ones with `enhancers`, {_OVERRIDE}"
        raise input_error(source, problem, remedy)
    if found.is_absent:
        problem = _no_pileup(assay, "genes' TSSs", found)
        raise input_error(source, problem, f"{SAME_ASSEMBLY}, {_OVERRIDE}")


def _no_pileup(assay: str, sites: str, found: Pileup) -> str:
    return (
        f"{assay} peaks do not pile up at the {sites} ({found.observed:,} have one, and "
        f"{found.expected:,.0f} would by chance), so the two files are from different assemblies"
    )
