"""The arguments that every command shares. `docs/inputs.md` describes each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias, TypedDict

from epip.errors import EpipError, unknown
from epip.io.roles import ColumnRoles
from epip.io.source import Input
from epip.pairs import MAX_DISTANCE
from epip.samples.grouping import GroupChoice

MAX_DISTANCE_LIMIT = 50_000_000
TrackFiles: TypeAlias = Mapping[str, Input | Sequence[Input]]
_EXCLUSIVE = (("tracks", "samples", "folder"), ("ctcf_motifs", "fasta"), ("enhancers", "pairs"))


class Choices(TypedDict, total=False):
    """The arguments that may change from one use of a `Dataset` to the next."""

    cells: str | Sequence[str]
    enhancers: Input | None
    pairs: Input | None
    gene_types: str | Sequence[str] | None
    max_distance: int
    min_distance: int | None
    activity_filter: bool
    threads: int | None
    scheduler: str | None
    columns: Mapping[str, str | None] | None


class InputKeywords(Choices, total=False):
    """The fields of `Inputs`, in the form that type checkers read as keyword arguments."""

    genes: Input | None
    tracks: TrackFiles | None
    samples: Input | None
    folder: Input | None
    assembly: str | None
    chrom_sizes: Input | None
    assembly_check: bool
    ctcf_motifs: Input | None
    fasta: Input | None
    panel: Input | None
    synteny: Input | None
    signal_column: str | None
    groups: GroupChoice


@dataclass(frozen=True)
class Inputs:
    """The keyword arguments that the public functions share, with their defaults."""

    genes: Input | None = None
    """The whole gene annotation: GTF, GFF3 or BED6. Human and mouse genes are built in."""
    tracks: TrackFiles | None = None
    """One sample's files by assay, as in `{"ATAC": "peaks.narrowPeak"}`. A list is replicates."""
    samples: Input | None = None
    """A sheet headed sample, assay, path; or a table of peaks with a column for each cluster."""
    folder: Input | None = None
    """A folder of files named like feature_K562_H3k27ac_peaks.bed."""
    cells: str | Sequence[str] = ()
    """Built-in samples, those to take from a sheet or folder, or the name for `tracks`."""
    enhancers: Input | None = None
    """Regions to score; by default, the sample's accessibility or H3K27ac peaks."""
    pairs: Input | None = None
    """Exactly these pairs: a table headed chrom, start, end, tss."""
    assembly: str | None = None
    """The genome's assembly, such as hg38, if it is not to be recognised."""
    chrom_sizes: Input | None = None
    """Chromosome lengths to check coordinates against."""
    max_distance: int = MAX_DISTANCE
    """The greatest distance of a pair."""
    min_distance: int | None = None
    """The least; 0 by default, or 2,500 with the paper's method."""
    activity_filter: bool = True
    """False keeps inactive enhancers and unexpressed genes."""
    assembly_check: bool = True
    """False accepts peaks that do not pile up at the TSSs."""
    ctcf_motifs: Input | None = None
    """Stranded CTCF motif hits as BED6."""
    fasta: Input | None = None
    """The genome as FASTA or 2bit, in which to find those motifs."""
    panel: Input | None = None
    """A folder of DNase peaks of several samples, for the paper's `corr` feature."""
    synteny: Input | None = None
    """A sheet of other species, for the paper's `css` feature."""
    threads: int | None = None
    """Cores to use; by default, all."""
    scheduler: str | None = None
    """The address of a Dask scheduler."""
    gene_types: str | Sequence[str] | None = None
    """The types of gene to link, or "all"; by default protein-coding, where types are given."""
    signal_column: str | None = None
    """The heading or number of the signal's column. Several, with commas, are samples."""
    groups: GroupChoice = None
    """For a matrix of cells: a column of their annotation, or a table headed barcode, group."""
    columns: Mapping[str, str | None] | None = None
    """Headings by role, as in `{"pip": "PPA"}`, for any table. None says that no column has it."""

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Inputs":
        known = [field.name for field in fields(cls)]
        if strange := keywords.keys() - known:
            raise TypeError(str(unknown("argument", min(strange), known)))
        inputs = cls(**keywords)
        inputs._check()
        return inputs

    @property
    def names(self) -> list[str]:
        """Those of `cells`."""
        return _listed(self.cells)

    @property
    def roles(self) -> ColumnRoles:
        return ColumnRoles.of(self.columns)

    @property
    def types(self) -> list[str] | None:
        return _listed(self.gene_types or ()) or None

    def given(self) -> list[str]:
        """The arguments that are not at their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return [
            field.name
            for field, value in values
            if value is not None and not (isinstance(value, int | tuple) and value == field.default)
            if field.name != "tracks" or value
        ]

    def _check(self) -> None:
        if not 0 <= (self.min_distance or 0) <= self.max_distance <= MAX_DISTANCE_LIMIT:
            raise EpipError(
                f"Distances must keep 0 <= `min_distance` <= `max_distance` "
                f"<= {MAX_DISTANCE_LIMIT:,}."
            )
        if self.threads is not None and self.threads < 1:
            raise EpipError(f"`threads` is {self.threads}. Give 1 or more.")
        for names in _EXCLUSIVE:
            if len(given := [f"`{name}`" for name in names if name in self.given()]) > 1:
                raise EpipError(f"Give only one of {' and '.join(given)}.")


def _listed(names: str | Sequence[str]) -> list[str]:
    split = names.split(",") if isinstance(names, str) else names
    return [name.strip() for name in split if name.strip()]
