"""Read the files that describe the genome."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from epip.errors import EpipError, input_error
from epip.genome.assemblies import Assembly, assembly_ending_at, named_assembly
from epip.genome.built_in import ASSEMBLIES, built_in_genes
from epip.genome.manifest import references
from epip.genome.motifs import scan
from epip.genome.recognition import assembly_of_genes, assembly_of_peaks, assembly_of_sizes
from epip.genome.reference import Reference
from epip.io.formats.annotations import read_motifs, read_sizes
from epip.io.formats.coverage import stated_sizes
from epip.io.formats.genes import centred, read_genes, window_width, with_tss
from epip.io.formats.panel import read_panel
from epip.io.formats.regions import read_regions
from epip.io.formats.sequence import read_sequences
from epip.io.formats.synteny import read_synteny
from epip.io.source import Source
from epip.progress import log
from epip.samples.assays import AT_PROMOTERS, COHESIN
from epip.samples.checks import check_regions
from epip.samples.sample import Sample
from epip.samples.tracks import read_sample_file

_NO_GENES = pl.DataFrame(
    schema={
        **dict.fromkeys(("chrom", "strand", "gene", "gene_id", "name", "gene_type"), pl.String()),
        **dict.fromkeys(("start", "end", "tss", "length"), pl.Int64()),
    }
)
_FILES_TRIED = 3


def read_reference(
    files: Mapping[str, Source], assembly_name: str | None, samples: Sequence[Sample]
) -> Reference:
    name = named_assembly(assembly_name).name if assembly_name else None
    genes, name, told_by = _genes_and_assembly(files, name, samples)
    assembly = None
    if name is not None:
        assembly = named_assembly(name)
        if told_by is not None:
            log.info("assembly: %s, recognised from %s", name, told_by)
            assembly = replace(assembly, name=f"{name}, the assembly of {told_by}")
    if "chrom_sizes" in files:
        sizes = read_sizes(files["chrom_sizes"])
        if assembly is not None:
            assembly.check_sizes(files["chrom_sizes"], sizes)
        assembly = Assembly(files["chrom_sizes"].name, sizes)
    if assembly is not None:
        assembly.check(files.get("genes"), genes)
    reference = Reference(genes, assembly, assembly_name=name)
    motifs = None
    if "ctcf_motifs" in files:
        motifs = read_motifs(files["ctcf_motifs"])
        check_regions(files["ctcf_motifs"], motifs, reference)
    elif "fasta" in files:
        motifs = _scan_genome(files["fasta"], files.get("genes"), reference)
    panel = read_panel(files["panel"]) if "panel" in files else None
    for peaks in panel or ():
        check_regions(files["panel"], pl.concat(peaks.values()), reference)
    return replace(
        reference,
        motifs=motifs,
        panel=panel,
        synteny=read_synteny(files["synteny"]) if "synteny" in files else (),
    )


def built_in_sources(reference: Reference, has_genes: bool) -> dict[str, Source]:
    """For the record, the table that stands in for a gene file."""
    if has_genes or reference.assembly_name not in ASSEMBLIES:
        return {}
    return {"genes": references().source(f"{reference.assembly_name}.genes")}


def _genes_and_assembly(
    files: Mapping[str, Source], named: str | None, samples: Sequence[Sample]
) -> tuple[pl.DataFrame, str | None, str | None]:
    """The genes, their assembly, and what that was recognised from unless it was named."""
    if "genes" in files:
        genes = _at_their_starts(files["genes"], read_genes(files["genes"]))
        if named is not None:
            return genes, named, None
        return genes, assembly_of_genes(genes) or assembly_ending_at(genes), "the genes"
    name, told_by = (named, None) if named else _recognise(files, samples)
    if name in ASSEMBLIES:
        return built_in_genes(name), name, told_by
    if "pairs" in files:
        return _NO_GENES, name, None
    problem = f"The genes of {name} are not built in"
    if name is None:
        problem = "The files do not show for certain which assembly they are on"
    raise EpipError(
        f"{problem}. Give `assembly` ({', '.join(ASSEMBLIES)}), or for any other genome give "
        "`genes` (GTF, GFF3 or BED6)."
    )


def _at_their_starts(source: Source, genes: pl.DataFrame) -> pl.DataFrame:
    """Rows of any other one width are windows too, if known TSSs lie in their middles."""
    if (width := window_width(genes)) is None or assembly_of_genes(genes):
        return genes
    if assembly_of_genes(middles := with_tss(centred(genes, width))) is None:
        return genes
    source.reading.format = f"windows of {width:,} bp, centred on the TSSs"
    return middles


def _recognise(
    files: Mapping[str, Source], samples: Sequence[Sample]
) -> tuple[str | None, str | None]:
    """From the first peaks that tell. All other files are then checked against that assembly."""
    telling = [
        (sample, assay, source)
        for assays in (AT_PROMOTERS, ("CTCF", *COHESIN))
        for sample in samples
        for assay in assays
        for source in sample.files.get(assay, ())
    ]
    fault = None
    for sample, assay, source in telling[:_FILES_TRIED]:
        try:
            peaks = read_sample_file(source, sample.name)
        except EpipError as error:  # In a batch, one faulty sample stops no other.
            fault = fault or error
            continue
        if peaks is None:
            name = assembly_of_sizes(stated_sizes(source))
        else:
            name = assembly_of_peaks(peaks.table, at_motifs=assay not in AT_PROMOTERS)
        if name:
            return name, source.name
    if fault is not None:
        raise fault
    if "enhancers" in files:
        regions = read_regions(files["enhancers"]).with_columns(strength=1)
        return assembly_of_peaks(regions), files["enhancers"].name
    return None, None


def _scan_genome(fasta: Source, genes: Source | None, reference: Reference) -> pl.DataFrame:
    """Scan once for all samples, so that the motifs do not depend on any one's peaks."""
    wanted, found = reference.promoters_by_chromosome, []
    log.info("scanning %s for CTCF motifs", fasta)
    for sequence in read_sequences(fasta):
        if sequence.chrom in wanted or not wanted:
            size = {sequence.chrom: len(sequence.bases)}
            if reference.assembly is not None:
                reference.assembly.check_sizes(fasta, size)
            Assembly(fasta.name, size).check(genes, reference.genes)
            found.append(scan(sequence))
    if not sum(map(len, found)):
        problem = "no CTCF motif on any chromosome of the genes"
        raise input_error(fasta, problem, "Give the genome that the genes are on")
    return pl.concat(found)
