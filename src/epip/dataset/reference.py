"""Read the files that describe the genome."""

from dataclasses import replace

import polars as pl

from epip.errors import input_error
from epip.genome.assemblies import Assembly, named_assembly, recognise_assembly
from epip.genome.motifs import scan
from epip.genome.reference import Reference
from epip.io.formats.annotations import read_motifs, read_sizes
from epip.io.formats.genes import read_genes
from epip.io.formats.panel import read_panel
from epip.io.formats.sequence import read_sequences
from epip.io.formats.synteny import read_synteny
from epip.io.source import Source
from epip.progress import log
from epip.samples.checks import check_regions

_NO_GENES = pl.DataFrame(
    schema={
        **dict.fromkeys(("chrom", "strand", "gene", "gene_id", "name"), pl.String()),
        **dict.fromkeys(("start", "end", "tss", "length"), pl.Int64()),
    }
)


def read_reference(files: dict[str, Source], assembly_name: str | None) -> Reference:
    genes = read_genes(files["genes"]) if "genes" in files else _NO_GENES
    assembly = named_assembly(assembly_name) if assembly_name else None
    if "chrom_sizes" in files:
        sizes = read_sizes(files["chrom_sizes"])
        if assembly is not None:
            assembly.check_sizes(files["chrom_sizes"], sizes)
        assembly = Assembly(files["chrom_sizes"].name, sizes)
    if assembly is not None:
        assembly.check(files.get("genes"), genes)
    reference = Reference(genes, assembly or recognise_assembly(genes))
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


def _scan_genome(fasta: Source, genes: Source | None, reference: Reference) -> pl.DataFrame:
    """Scan once for all samples, so that the motifs do not depend on any one's peaks."""
    wanted, found = reference.promoters_by_chromosome, []
    log.info("scanning %s for CTCF motifs", fasta)
    for sequence in read_sequences(fasta):
        if sequence.chrom in wanted or not wanted:
            if reference.assembly is not None:
                reference.assembly.check_sizes(fasta, {sequence.chrom: sequence.length})
            Assembly(fasta.name, {sequence.chrom: sequence.length}).check(genes, reference.genes)
            found.append(scan(sequence))
    if not sum(map(len, found)):
        problem = "no CTCF motif on any chromosome of the genes"
        raise input_error(fasta, problem, "Give the genome that the genes are on")
    return pl.concat(found)
