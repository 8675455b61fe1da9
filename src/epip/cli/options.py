"""Options that several commands share."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, BinaryIO, Literal

from cyclopts import Group, Parameter, Token

from epip.errors import EpipError

_SAMPLES, _GENOME, _PAIRS, _LABELS, _RUNNING = (
    Group.create_ordered(title) for title in ("Samples", "Genome", "Pairs", "Labels", "Running")
)
MAIN = Group("Options", sort_key=-1)


def _option(*names: str, group: Group = MAIN, **settings: Any) -> Parameter:
    return Parameter(name=names or None, group=group, **settings)


def option(help: str, *names: str, **settings: Any) -> Parameter:
    """An option of one command."""
    return _option(*names, help=help, **settings)


def _file(*names: str, **settings: Any) -> Parameter:
    return _option(*names, metavar="FILE", allow_leading_hyphen=True, **settings)


Output = Annotated[
    str | None, _file("--output", "-o", help="Where to write; by default, standard output.")
]
ModelFile = Annotated[
    str | None, _file(help="A model file, or paper; by default, the shipped model.")
]
ModelOutput = Annotated[str, _file("--output", "-o", help="The model file to write.")]
MarkedVariants = Annotated[
    str | None, _file(help="Variants to show: a VCF, a BED file, or a GWAS or fine-mapping table.")
]
VariantsAssembly = Annotated[
    str | None, option("The variants' assembly, where their file does not show it.", metavar="NAME")
]
Chain = Annotated[
    str | None, _file(help="A UCSC chain that lifts variants to the peaks' assembly.")
]
Columns = Annotated[
    Sequence[str],
    _option(
        "--column",
        help="Names a table's column, as in condition=group. ROLE= says that there is none.",
        metavar="ROLE=HEADING",
    ),
]
Seed = Annotated[int | None, option("Seeds every random choice.")]
Target = Annotated[
    Literal["contact", "regulation"] | None,
    option("The score to train: contact, or regulation if the labels come with --pairs."),
]


def _base_pairs(_type: object, tokens: Sequence[Token]) -> int:
    """`500000`, `500,000`, `500kb` or `2Mb`."""
    found = re.fullmatch(
        r"(\d{1,12}\.?\d{0,6}) ?([km]?)(?:bp?)?", tokens[0].value.lower().replace(",", "")
    )
    if found is None:
        raise ValueError("Write a distance as 500000 or 500kb.")
    return round(float(found[1]) * {"": 1, "k": 1e3, "m": 1e6}[found[2]])


def destination(output: str | None) -> str | BinaryIO:
    return sys.stdout.buffer if output in (None, "-") else str(output)


def named_values(option_name: str, shape: str, items: list[str]) -> list[tuple[str, str]]:
    """Split each `NAME=VALUE`."""
    split = [item.partition("=") for item in items]
    for item, (name, _, value) in zip(items, split, strict=True):
        if not name or not value:
            raise EpipError(f"{option_name} is {item!r}. Write it as {shape}.")
    return [(name, value) for name, _, value in split]


def column_roles(items: Sequence[str]) -> dict[str, str] | None:
    if wrong := [item for item in items if "=" not in item]:
        raise EpipError(f"--column is {wrong[0]!r}. Write it as ROLE=HEADING, as in pip=PPA.")
    return {role: heading for role, _, heading in (item.partition("=") for item in items)} or None


def number_list(option_name: str, text: str | None) -> list[float]:
    try:
        return [float(part) for part in text.split(",")] if text else []
    except ValueError:
        raise EpipError(
            f"{option_name} is {text!r}. Give numbers with commas between them."
        ) from None


@Parameter(name="*")
@dataclass
class InputOptions:
    track: Annotated[list[str], _option(group=_SAMPLES, metavar="ASSAY=FILE")] = field(
        default_factory=list
    )
    """A file of one sample, as in ATAC=peaks.narrowPeak. Repeat it for more, or for replicates."""
    samples: Annotated[str | None, _file(group=_SAMPLES)] = None
    """A sheet headed sample, assay, path; or a table of peaks with a column for each cluster."""
    folder: Annotated[str | None, _option("--folder", "-f", group=_SAMPLES, metavar="DIR")] = None
    """A folder of files named like feature_K562_H3k27ac_peaks.bed."""
    cells: Annotated[list[str], _option("--cells", "-c", group=_SAMPLES, metavar="NAME,...")] = (
        field(default_factory=list)
    )
    """Built-in samples such as K562, those to take from a sheet or folder, or --track's name."""
    signal_column: Annotated[str | None, _option(group=_SAMPLES, metavar="NAME")] = None
    """The heading or number of the signal's column. Several, with commas, are samples."""
    groups: Annotated[str | None, _option(group=_SAMPLES, metavar="FILE|COLUMN")] = None
    """For a matrix of cells: a column of their annotation, or a table headed barcode, group."""
    column: Columns = field(default_factory=list)
    genes: Annotated[str | None, _file("--genes", "-g", group=_GENOME)] = None
    """The whole gene annotation: GTF, GFF3 or BED6. Human and mouse genes are built in."""
    gene_types: Annotated[str | None, _option(group=_GENOME, metavar="TYPE,...")] = None
    """The genes to link, as in protein_coding,lncRNA or all; protein-coding by default."""
    assembly: Annotated[str | None, _option(group=_GENOME, metavar="NAME")] = None
    """hg19, hg38, mm10 or mm39 are recognised by default; name one if that fails."""
    chrom_sizes: Annotated[str | None, _file("--chrom-sizes", "-s", group=_GENOME)] = None
    """Check coordinates against these chromosome lengths."""
    ctcf_motifs: Annotated[str | None, _file(group=_GENOME)] = None
    """Stranded CTCF motif hits as BED6. Those of hg19 and hg38 are built in."""
    fasta: Annotated[str | None, _file(group=_GENOME)] = None
    """The genome as FASTA or 2bit, in which to find those motifs."""
    panel: Annotated[str | None, _option(group=_GENOME, metavar="DIR")] = None
    """DNase peaks of several samples, for the paper's corr feature."""
    synteny: Annotated[str | None, _file(group=_GENOME)] = None
    """A sheet of other species, for the paper's css feature."""
    no_assembly_check: Annotated[bool, _option(group=_GENOME)] = False
    """Accept peaks that do not pile up at the TSSs."""
    enhancers: Annotated[str | None, _file("--enhancers", "-e", group=_PAIRS)] = None
    """Enhancers as BED; by default, the sample's accessibility or H3K27ac peaks."""
    pairs: Annotated[str | None, _file(group=_PAIRS)] = None
    """Exactly these pairs: a table headed chrom, start, end, tss."""
    max_distance: Annotated[
        int, _option("--max-distance", "-d", group=_PAIRS, metavar="BP", converter=_base_pairs)
    ] = 2_000_000
    """The greatest distance of a pair; 2Mb by default."""
    min_distance: Annotated[
        int | None, _option(group=_PAIRS, metavar="BP", converter=_base_pairs)
    ] = None
    """The least; 0 by default, or 2,500 with the paper's method."""
    no_activity_filter: Annotated[bool, _option(group=_PAIRS)] = False
    """Keep silent genes, inactive enhancers and peaks in artefact regions."""
    threads: Annotated[int | None, _option(group=_RUNNING)] = None
    """Cores to use; by default, all."""
    scheduler: Annotated[str | None, _option(group=_RUNNING, metavar="ADDRESS")] = None
    """A Dask scheduler on which to predict, train or evaluate."""

    def keywords(self) -> dict[str, Any]:
        """The library's keywords. Call it before the library loads, and polars with it."""
        if self.threads is not None and self.threads > 0:
            os.environ.setdefault("POLARS_MAX_THREADS", str(self.threads))
            if "numba" not in sys.modules:  # It refuses a later change.
                os.environ.setdefault("NUMBA_NUM_THREADS", str(self.threads))
        given = {option.name: getattr(self, option.name) for option in fields(self)}
        tracks: dict[str, list[str]] = {}
        for assay, file in named_values(
            "--track", "ASSAY=FILE, as in ATAC=peaks.bed", given.pop("track")
        ):
            tracks.setdefault(assay, []).append(file)
        switches = {
            name: not given.pop(f"no_{name}") for name in ("activity_filter", "assembly_check")
        }
        given["columns"] = column_roles(given.pop("column"))
        return {**given, **switches, "tracks": tracks, "cells": ",".join(self.cells)}


@Parameter(name="*")
@dataclass
class LabelOptions:
    labels: Annotated[Literal["cutoffs", "enriched", "loops"] | None, _option(group=_LABELS)] = None
    """By default enriched for matrices (cutoffs with the paper's method), else loops."""
    cutoffs: Annotated[list[str], _option(group=_LABELS, metavar="[SAMPLE=]POS,NEG")] = field(
        default_factory=list
    )
    """Reads from which a pair is positive, and under which it is negative; 30,5 at 5 kb."""
    resolution: Annotated[int | None, _option(group=_LABELS, metavar="BP")] = None
    """The matrix's bin size; by default, the finest from 5 kb up."""
    normalization: Annotated[str | None, _option(group=_LABELS, metavar="NAME")] = None
    """The matrix's balancing vector (KR, SCALE, weight...), or none."""

    def keywords(self) -> dict[str, Any]:
        cutoffs = {}
        for item in self.cutoffs:
            sample, _, text = item.rpartition("=")
            if len(pair := number_list("--cutoffs", text)) != 2:
                raise EpipError(f"--cutoffs is {item!r}. Write it as 30,5 or K562=30,5.")
            cutoffs[sample or "*"] = tuple(pair)
        return {**vars(self), "cutoffs": cutoffs or None}


NO_INPUTS = InputOptions()
NO_LABEL_OPTIONS = LabelOptions()
