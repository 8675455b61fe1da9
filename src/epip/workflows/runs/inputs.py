"""The inputs that every command shares, and how they become a genome and a list of samples."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from epip.errors import EpipError, input_error, unknown
from epip.formats.annotations import read_motifs, read_sizes
from epip.formats.genes import read_genes
from epip.formats.pair_table import PairTable, read_pair_table
from epip.formats.peaks import read_regions
from epip.formats.sequence import read_sequences
from epip.formats.source import Input, Source
from epip.genome.assemblies import Assembly, named_assembly, recognise_assembly, standard_name
from epip.genome.motifs import scan
from epip.genome.panel import Panel
from epip.genome.reference import Reference
from epip.genome.synteny import read_synteny
from epip.pairs import MAX_DISTANCE
from epip.progress import log
from epip.provenance import Provenance
from epip.samples import catalogue
from epip.samples.assays import ACCESSIBILITY, parse_role
from epip.samples.checks import check_regions
from epip.samples.sample import Sample, name_key
from epip.samples.sheet import cluster_samples, read_folder, read_sheet
from epip.workflows.runs.workers import Workers, available_cores

MAX_DISTANCE_LIMIT = 50_000_000
_NO_GENES = pl.DataFrame(
    schema={
        **dict.fromkeys(("chrom", "strand", "gene", "gene_id", "name"), pl.String()),
        **dict.fromkeys(("start", "end", "tss", "length"), pl.Int64()),
    }
)


@dataclass(frozen=True)
class Inputs:
    """The keyword arguments that the public functions share. `docs/inputs.md` describes each."""

    genes: "Input | None" = None
    tracks: "Mapping[str, Input | list[Input]] | None" = None
    samples: "Input | None" = None
    folder: "Input | None" = None
    cells: str | Sequence[str] = ()
    enhancers: "Input | None" = None
    pairs: "Input | None" = None
    assembly: str | None = None
    chrom_sizes: "Input | None" = None
    max_distance: int = MAX_DISTANCE
    min_distance: int | None = None
    activity_filter: bool = True
    assembly_check: bool = True
    ctcf_motifs: "Input | None" = None
    fasta: "Input | None" = None
    panel: "Input | None" = None
    synteny: "Input | None" = None
    threads: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Run:
    """The inputs, read and checked, except for the samples' own files."""

    reference: Reference
    samples: tuple[Sample, ...]
    enhancers: pl.DataFrame | None
    pairs: PairTable | None
    max_distance: int
    min_distance: int | None
    activity_filter: bool
    assembly_check: bool
    workers: Workers
    shared: tuple[tuple[str, Source], ...]
    """The files of no one sample, by role."""

    def also_reading(self, role: str, source: Source) -> "Run":
        return replace(self, shared=(*self.shared, (role, source)))

    def sources(self, samples: Iterable[Sample] | None = None) -> Iterator[tuple[str, Source]]:
        yield from self.shared
        for sample in self.samples if samples is None else samples:
            for role, files in sample.files.items():
                yield from ((f"{sample.name}: {role}", source) for source in files)

    def provenance(
        self,
        command: str,
        options: Mapping[str, Any],
        model: str | None = None,
        samples: Sequence[Sample] | None = None,
    ) -> Provenance:
        settings = ("max_distance", "min_distance", "activity_filter", "assembly_check")
        names = [sample.name for sample in samples or self.samples]
        # Editing one sample's row of a sheet must not make the others look changed.
        files = [
            (role, source)
            for role, source in self.sources(samples)
            if role != "samples" or not samples
        ]
        return Provenance(
            command,
            {"samples": names, **{name: getattr(self, name) for name in settings}, **options},
            tuple(source.entry(role) for role, source in files),
            model,
        )


def resolve(inputs: Inputs, *, takes_pairs: bool = True) -> Run:
    if inputs.pairs is not None and not takes_pairs:
        raise EpipError(
            "This command finds its own pairs. Leave out --pairs, or give enhancers with -e."
        )
    _check_options(inputs)
    roles = (
        "genes",
        "samples",
        "enhancers",
        "pairs",
        "chrom_sizes",
        "ctcf_motifs",
        "fasta",
        "panel",
        "synteny",
    )
    files = {
        role: Source.of(given) for role in roles if (given := getattr(inputs, role)) is not None
    }
    samples, built_in = _samples(inputs, files.get("samples"))
    if built_in:
        if standard_name(inputs.assembly or "hg19") != "hg19":
            raise EpipError(f"The built-in samples are on hg19, not {inputs.assembly}.")
        inputs = replace(inputs, assembly="hg19")
        if not files.keys() & {"enhancers", "pairs"}:
            samples = list(map(catalogue.with_default_enhancers, samples))
    if "genes" not in files and (inputs.assembly or "pairs" not in files):
        files["genes"] = catalogue.genes(inputs.assembly)
    workers = Workers(inputs.threads or available_cores(), inputs.scheduler)
    reference = _reference(files, inputs.assembly)
    enhancers = read_regions(files["enhancers"]) if "enhancers" in files else None
    pairs = read_pair_table(files["pairs"]) if "pairs" in files else None
    if enhancers is not None:
        check_regions(files["enhancers"], enhancers, reference)
    if pairs is not None:
        check_regions(
            files["pairs"], pairs.pairs.with_columns(end=pl.max_horizontal("end", "tss")), reference
        )
    others = [
        ("synteny data", source) for species in reference.synteny for source in species.sources
    ]
    return Run(
        reference,
        tuple(samples),
        enhancers,
        pairs,
        inputs.max_distance,
        inputs.min_distance,
        inputs.activity_filter,
        inputs.assembly_check,
        workers,
        (*files.items(), *others),
    )


def _check_options(inputs: Inputs) -> None:
    if not 0 <= (inputs.min_distance or 0) <= inputs.max_distance <= MAX_DISTANCE_LIMIT:
        raise EpipError(f"Distances must keep 0 <= --min-distance <= -d <= {MAX_DISTANCE_LIMIT:,}.")
    if inputs.threads is not None and inputs.threads < 1:
        raise EpipError(f"--threads is {inputs.threads}. Give 1 or more.")
    for options in (
        {"--track": inputs.tracks or None, "--samples": inputs.samples, "-f": inputs.folder},
        {"--ctcf-motifs": inputs.ctcf_motifs, "--fasta": inputs.fasta},
        {"-e": inputs.enhancers, "--pairs": inputs.pairs},
    ):
        if len(given := [name for name, value in options.items() if value is not None]) > 1:
            raise EpipError(f"Give only one of {' and '.join(given)}.")


def _samples(inputs: Inputs, sheet: Source | None) -> tuple[list[Sample], bool]:
    """The samples, and whether any of them is built in."""
    cells = inputs.cells.split(",") if isinstance(inputs.cells, str) else inputs.cells
    names = list({name_key(name): name.strip() for name in cells if name.strip()}.values())
    if inputs.tracks:
        return _from_tracks(inputs.tracks, names), False
    if sheet is not None:
        return _chosen(read_sheet(sheet), names), False
    found = [] if inputs.folder is None else read_folder(Source.of(inputs.folder))
    if not names and not found:
        if inputs.enhancers is None and inputs.pairs is None:
            raise EpipError("Give a sample: --track ATAC=peaks.narrowPeak, --samples, -f or -c.")
        return [Sample.of("sample", [])], False
    own = {name_key(sample.name) for sample in found}
    built_in = [name for name in names if name_key(name) not in own]
    extra = [catalogue.sample(name, also=[sample.name for sample in found]) for name in built_in]
    renamed = dict(zip(built_in, (sample.name for sample in extra), strict=True))
    return _chosen([*found, *extra], [renamed.get(name, name) for name in names]), bool(extra)


def _from_tracks(tracks: "Mapping[str, Input | list[Input]]", names: list[str]) -> list[Sample]:
    files = [
        (parse_role(role), Source.of(file))
        for role, given in tracks.items()
        for file in (given if isinstance(given, list | tuple) else [given])
    ]
    for role, source in files:
        if role in ACCESSIBILITY and len(clusters := cluster_samples(source, role)) > 1:
            if len(files) > 1:
                raise input_error(
                    source, "this is a table of several clusters", "Give it as the only track"
                )
            return _chosen(clusters, names)
    if len(names) > 1:
        raise EpipError(
            "--track describes one sample, so -c takes one name. Use --samples for more."
        )
    return [Sample.of(names[0] if names else "sample", files)]


def _chosen(samples: list[Sample], names: list[str]) -> list[Sample]:
    by_key = {name_key(sample.name): sample for sample in samples}
    for name in names:
        if name_key(name) not in by_key:
            raise unknown("sample", name, (sample.name for sample in samples))
    return [by_key[key] for key in dict.fromkeys(map(name_key, names))] or samples


def _reference(files: dict[str, Source], assembly_name: str | None) -> Reference:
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
    panel = Panel.read(files["panel"]) if "panel" in files else None
    for peaks in panel.samples if panel else ():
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
