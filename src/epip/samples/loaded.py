"""One sample's files, read and checked."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import polars as pl

from epip.execution.workers import Workers
from epip.genome.reference import Reference
from epip.io.formats.loops import read_loops
from epip.io.formats.peaks import Peaks
from epip.io.formats.regions import read_regions
from epip.io.source import Source
from epip.progress import Journal
from epip.samples.checks import Quality, check_assay, check_regions, check_release
from epip.samples.expression import expression_by_gene
from epip.samples.sample import Sample
from epip.samples.states import enhancer_states
from epip.samples.tracks import Tracks, assemble_tracks, called_files, read_files

T = TypeVar("T")


@dataclass(frozen=True)
class LoadedSample:
    """A slot is None where the sample has no such file, or the command no use for it."""

    name: str
    reference: Reference
    journal: Journal
    workers: Workers = field(default_factory=Workers)
    quality: tuple[Quality, ...] = ()
    activity_filter: bool = True
    """False asks for the links of silent genes too."""
    stand_in: str | None = None
    """As in `Sample`."""

    # Evidence about positions.
    tracks: Tracks = field(default_factory=dict)
    replicates: dict[str, dict[Source, Peaks]] = field(default_factory=dict)
    """The files that each track was merged from, unless reads or coverage gave its signal."""
    enhancers: pl.DataFrame | None = None
    chromhmm: pl.DataFrame | None = None
    """The segments in an enhancer state."""
    active_promoters: pl.DataFrame | None = None

    # Evidence about genes.
    expression: pl.DataFrame | None = None
    """`level idr`, a row for each of the reference's genes; null for one that is not listed."""

    # Evidence about pairs.
    loops: pl.DataFrame | None = None
    contacts: tuple[Source, ...] | None = None
    """Matrices stay on disk, and are read a chromosome at a time."""

    @property
    def is_measured(self) -> bool:
        """Whether it has only reads or coverage for some assay."""
        counted = {file.assay for file in self.quality if file.peaks is not None}
        return any(file.assay not in counted for file in self.quality)

    def derived(self, key: Hashable, build: Callable[[], T]) -> T:
        """What a method makes of this sample, such as ranked tracks, made once."""
        if key not in self._derived:
            self._derived[key] = build()
        return cast("T", self._derived[key])

    def with_only(self, roles: Collection[str]) -> "LoadedSample":
        emptied: dict[str, Any] = dict.fromkeys(_READERS.keys() - set(roles))
        tracks = {assay: peaks for assay, peaks in self.tracks.items() if assay in roles}
        return replace(self, tracks=tracks, **emptied)

    @cached_property
    def _derived(self) -> dict[Hashable, object]:
        return {}


def load_sample(
    sample: Sample,
    reference: Reference,
    workers: Workers,
    journal: Journal,
    assembly_check: bool,
    enhancers: pl.DataFrame | None = None,
) -> LoadedSample:
    """`enhancers` are those that all samples share, if any."""
    files = read_files(sample, workers.map)

    def check(assay: str, source: Source) -> Quality:
        return check_assay(assay, source, files[source], reference, assembly_check)

    assays = [assay for assay in sample.assays for _ in sample.files[assay]]
    sources = [source for assay in sample.assays for source in sample.files[assay]]
    quality = tuple(workers.map(check, assays, sources))
    slots: dict[str, Any] = {}
    for role, read in _READERS.items():
        if role in sample.files:
            named = partial(read, sample=sample.name) if role == "expression" else read
            slots[role] = named(sample.files[role], reference)
            for source in sample.files[role]:
                journal.read(source)
    if assembly_check and "enhancers" in slots:
        check_release(sample.files["enhancers"][0], slots["enhancers"], reference)
    listed = slots.get("enhancers") if enhancers is None else enhancers
    tracks = assemble_tracks(sample, files, listed, reference, journal)
    stand_in = sample.stand_in if "H3K27ac" in tracks else None
    if stand_in is not None:
        journal.warn(
            f"{stand_in} stands in for H3K27ac. That is untested, so accuracy may be lower"
        )
    called = {assay: called_files(sample, assay, files) for assay in sample.assays}
    replicates = {a: found for a, found in called.items() if len(found) == len(sample.files[a])}
    return LoadedSample(
        sample.name,
        reference,
        journal,
        workers,
        quality,
        stand_in=stand_in,
        tracks=tracks,
        replicates=replicates,
        **slots,
    )


def checked_loops(sources: Sequence[Source], reference: Reference) -> pl.DataFrame:
    lists = [read_loops(source) for source in sources]
    for source, loops in zip(sources, lists, strict=True):
        second = loops.select(chrom="chrom2", end="end2")
        check_regions(source, pl.concat([loops.select("chrom", "end"), second]), reference)
    return pl.concat(lists)


def _checked_regions(sources: Sequence[Source], reference: Reference) -> pl.DataFrame:
    tables = [read_regions(source) for source in sources]
    for source, regions in zip(sources, tables, strict=True):
        check_regions(source, regions, reference)
    return pl.concat(tables)


# Each role that is not an assay fills the slot of its name.
_READERS: dict[str, Callable[..., Any]] = {
    "enhancers": _checked_regions,
    "chromhmm": enhancer_states,
    "active_promoters": _checked_regions,
    "expression": expression_by_gene,
    "loops": checked_loops,
    "contacts": lambda sources, _: sources,
}
