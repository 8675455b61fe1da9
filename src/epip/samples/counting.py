"""A table of counts on a peak set, with a column for each file or each group of cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.errors import EpipError, input_error, some
from epip.intervals.chromosomes import in_order
from epip.intervals.overlaps import overlapping_rows
from epip.io.formats.alignments import ANY_READS, ReadRules
from epip.io.formats.cell_matrices import CellMatrix, is_cell_matrix, open_cell_matrices
from epip.io.formats.coverage import read_fragments
from epip.io.formats.headings import SIGNALS, Meaning, meaning
from epip.io.formats.regions import named_places
from epip.io.source import Source
from epip.io.tables.cells import BED3
from epip.io.tables.layout import header_key
from epip.io.tables.table import Table
from epip.progress import Journal, tracked
from epip.samples.barcodes import NEEDS_FILE
from epip.samples.grouping import Group, Grouping, short_name
from epip.samples.measuring import Regions, checked, holds_coverage, mean_coverage
from epip.samples.sample import name_key

MAX_CELLS = 200_000_000
"""Of the table: peaks times columns."""
# Under these, chance decides which peaks look open, and which genes look silent.
_FEWEST_READS_A_PEAK = 5
_FEWEST_READS_A_GENE = 10
_STRAY_READS, _SAME_RUN = 0.005, 0.5
_CLAIMS = pl.Schema({"cell": pl.UInt32(), "share": pl.Float64(), "file": pl.String()})
_RESERVED = {*map(header_key, SIGNALS), *(key for column in BED3 for key in column.keys)}


@dataclass(frozen=True)
class Counts:
    peaks: pl.DataFrame
    """`chrom start end`, then a column for each of `groups`."""
    groups: dict[str, Group]
    expression: pl.DataFrame | None
    """`gene`, then the same columns."""
    with_expression: list[str]
    """The columns whose RNA is deep enough to show which genes are silent."""
    outside: dict[str, int]
    """Each column's reads on no peak, where reads were counted."""


def count_files(
    sources: Sequence[Source],
    peaks: pl.DataFrame | None,
    grouping: Grouping,
    journal: Journal,
    reads: ReadRules = ANY_READS,
) -> Counts:
    """Without `peaks`, the rows are those of the matrices."""
    tally, names = _Tally(peaks, grouping, journal, reads), _file_names(sources)
    # Matrices go first: their peaks and their annotation serve the other files.
    ordered = sorted(sources, key=lambda source: not is_cell_matrix(source))
    for source in tracked(ordered, "counting", len(ordered)):
        if is_cell_matrix(source):
            tally.add_matrices(source, names[source])
        else:
            tally.add_reads(source, names[source])
        journal.read(source)
    order = None if grouping else [Group(names[source]) for source in sources]
    return tally.result(order)


@dataclass
class _Tally:
    peaks: pl.DataFrame | None
    grouping: Grouping
    journal: Journal
    reads: ReadRules
    _columns: dict[int, Floats] = field(default_factory=dict)
    _genes: list[pl.DataFrame] = field(default_factory=list)
    _not_reads: set[int] = field(default_factory=set)
    _is_lent: bool = False
    _claims: pl.DataFrame = field(default_factory=_CLAIMS.to_frame)
    _outside: Counter[int] = field(default_factory=Counter)

    def add_reads(self, source: Source, name: str) -> None:
        if self.peaks is None:
            raise input_error(source, "reads have no peaks of their own", "Give them with `peaks`")
        if holds_coverage(source):
            if self.grouping:
                raise input_error(source, "coverage has no cells", "Leave out `groups`")
            self._not_reads.add(number := self.grouping.number(Group(name)))
            self._add(mean_coverage(source, self.peaks)[:, None], [number])
            return
        blocks = read_fragments(source, self.reads, barcodes=bool(self.grouping))
        first, known = next(blocks), None
        if self.grouping:
            known = self.grouping.barcodes(source, first["barcode"])
            numbers = list(self.grouping.numbers.values())
        else:
            numbers = [self.grouping.number(Group(name))]
        regions, totals = Regions(self.peaks), _zeros(len(self.peaks), len(numbers))
        outside, by_cell = np.zeros(len(numbers)), np.zeros(len(known.names) if known else 0)
        reads, listed, example = 0, 0, None
        for block in chain([first], blocks):
            reads += len(block)
            column: Ints = np.zeros(len(block), np.int64)
            if known is not None:
                example = example or next(iter(block["barcode"].drop_nulls()), None)
                cells = known.rows(block["barcode"])
                block, cells = block.filter(cells >= 0), cells[cells >= 0]
                column = known.numbers[cells]
                by_cell += np.bincount(cells, minlength=len(by_cell))
            listed += len(block)
            # Mitochondrial reads are no background of the genome's.
            is_outside = (block["chrom"] != "chrM").to_numpy(writable=True)
            for region, row, _ in regions.overlaps(block):
                np.add.at(totals.reshape(-1), region * len(numbers) + column[row], 1.0)
                is_outside[row] = False
            outside += np.bincount(column[is_outside], minlength=len(numbers))
        if known is not None:
            if not listed:
                raise known.not_in(source, example)
            self.journal.kept("fragments", reads, listed, "of cells in no group")
            self._check_one_run(source, known.cells, by_cell)
        source.reading.signal = "reads or fragments on each peak"
        self._add(checked(source, totals), numbers)
        self._outside.update(dict(zip(numbers, map(int, outside), strict=True)))

    def add_matrices(self, source: Source, name: str) -> None:
        with open_cell_matrices(source) as (matrices, annotations):
            self.grouping.learn(annotations)
            useful = [matrix for matrix in matrices if matrix.features["kind"].count()]
            if not useful:
                raise input_error(source, "no peaks or genes in it", "Name peaks like chr1:100-600")
            for matrix in useful:
                if self.grouping:
                    group, cells = self.grouping.of_cells(source, matrix.cells)
                    if len(cells) and "peak" in matrix.features["kind"]:
                        self._check_one_run(source, cells, np.ones(len(cells)))
                    self.journal.kept("cells", len(group), int(np.sum(group >= 0)), "in no group")
                else:
                    group = np.full(len(matrix.cells), self.grouping.number(Group(name)))
                self._add_matrix(source, matrix, group)

    def result(self, order: Sequence[Group] | None) -> Counts:
        if self.peaks is None or not self._columns:
            raise EpipError(
                "These files have genes but no peaks. Give the ATAC matrix too, with its peaks "
                "named like chr1:100-600."
            )
        numbers = self.grouping.numbers
        by_label = {"\t".join(filter(None, group)): group for group in numbers}
        order = order or [by_label[label] for label in in_order(by_label)]
        filled = [g for g in order if np.any(self._columns.get(numbers[g], np.zeros(0)) > 0)]
        groups = _headed(filled)
        if empty := [group for group in order if group not in filled]:
            self.journal.warn(f"left out, with no read on any peak: {some(list(_headed(empty)))}")
        columns = {name: self._columns[numbers[group]] for name, group in groups.items()}
        least = _FEWEST_READS_A_PEAK * len(self.peaks)
        if shallow := [
            f"{name} ({values.sum():,.0f})"
            for name, values in columns.items()
            if values.sum() < least and numbers[groups[name]] not in self._not_reads
        ]:
            self.journal.warn(
                f"too few reads to rank {len(self.peaks):,} peaks well, which takes about "
                f"{least:,}: {some(shallow)}" + ". Consider merging groups" * bool(self.grouping)
            )
        table = self.peaks.hstack([_column(name, values) for name, values in columns.items()])
        outside = {
            n: self._outside[numbers[g]] for n, g in groups.items() if numbers[g] in self._outside
        }
        return Counts(table, groups, *self._expression(groups), outside)

    def _add_matrix(self, source: Source, matrix: CellMatrix, group: Ints) -> None:
        numbers = list(self.grouping.numbers.values())
        totals, are_counts = _summed(source, matrix, group, len(numbers), self.journal)
        kinds = matrix.features["kind"].fill_null("").to_numpy()
        if (is_gene := kinds == "gene").any():
            names = matrix.features["name"].filter(is_gene).alias("gene")
            columns = {str(number): totals[is_gene, number] for number in numbers}
            self._genes.append(names.to_frame().with_columns(**columns))
        if not (is_peak := kinds == "peak").any():
            return
        names = matrix.features["name"].filter(is_peak)
        own = named_places(
            Table(source, pl.Series(is_peak).arg_true() + 1, names.to_frame(), None, {}), 0
        )
        if self.peaks is None:
            self.peaks, self._is_lent = own, True
        self._not_reads.update(() if are_counts else np.unique(group).tolist())
        self._add(checked(source, self._on_our_peaks(source, own, totals[is_peak])), numbers)

    def _on_our_peaks(self, source: Source, own: pl.DataFrame, totals: Floats) -> Floats:
        assert self.peaks is not None
        if own.equals(self.peaks):
            return totals
        if self._is_lent:
            problem = "its peaks differ from the first matrix's"
            raise input_error(source, problem, "Give one set for all with `peaks`")
        ours, theirs = overlapping_rows(self.peaks, own)
        summed = _zeros(len(self.peaks), totals.shape[1])
        np.add.at(summed, ours, totals[theirs])
        return summed

    def _add(self, totals: Floats, numbers: Sequence[int]) -> None:
        for number, values in zip(numbers, totals.T, strict=True):
            self._columns[number] = (
                values + self._columns[number] if number in self._columns else values
            )

    def _check_one_run(self, source: Source, cells: Ints, amounts: Floats) -> None:
        """Files that claim the same listed cells must be parts of one run, and so share most."""
        shares = pl.DataFrame({"cell": cells, "share": amounts / amounts.sum()}).filter(amounts > 0)
        both = shares.join(self._claims, on="cell", maintain_order="right")
        if len(both):
            both = both.filter(file=(other := both["file"][0]))
            common = both.select(pl.min_horizontal("share", "share_right").sum()).item()
            if _STRAY_READS < common < _SAME_RUN:
                problem = (
                    f"{len(both):,} of its listed barcodes are in {other} too, though the two are "
                    "different runs"
                )
                raise input_error(source, problem, NEEDS_FILE)
            self.journal.warn(
                f"{len(both):,} barcodes of {source} are in an earlier file too, and count as the "
                "same cells. If the files are different runs, give the groups a column `file`"
            )
        self._claims = self._claims.vstack(shares.with_columns(file=pl.lit(source.name)))

    def _expression(self, groups: dict[str, Group]) -> tuple[pl.DataFrame | None, list[str]]:
        if not self._genes:
            return None, []
        summed = pl.concat(self._genes, how="diagonal").group_by("gene", maintain_order=True).sum()
        found = ((name, str(self.grouping.numbers[group])) for name, group in groups.items())
        columns = [_column(name, summed[key].to_numpy()) for name, key in found if key in summed]
        deep = [c.name for c in columns if c.sum() >= _FEWEST_READS_A_GENE * len(summed)]
        if shallow := [name for name in groups if name not in deep]:
            self.journal.warn(
                f"too few RNA reads to tell silent genes from missed ones, so the peaks will "
                f"decide: {some(shallow)}"
            )
        return summed.select("gene").hstack(columns), deep


def _summed(
    source: Source, matrix: CellMatrix, group: Ints, width: int, journal: Journal
) -> tuple[Floats, bool]:
    """Features by groups, and whether the values were counts."""
    totals, gaps, are_counts = _zeros(len(matrix.features), width), 0, True
    for cell, feature, values in matrix.entries():
        if np.any(values < 0):
            problem = "the matrix has negative values, so it was scaled"
            raise input_error(source, problem, "Give the counts, as X or as the layer counts")
        is_given, column = np.isfinite(values), group[cell]
        keep = is_given & (column >= 0)
        np.add.at(totals.reshape(-1), (feature * width + column)[keep], values[keep])
        gaps += int(np.sum(~is_given))
        are_counts = are_counts and not np.any(values[is_given] % 1)
    if gaps:
        journal.warn(f"{gaps:,} entries of {source} are not numbers, and count as 0")
    if not are_counts:
        journal.warn(
            f"{source} does not hold counts, so its normalised values are summed. They rank peaks "
            "well enough, but a test between replicates needs counts"
        )
    return totals, are_counts


def _zeros(rows: int, columns: int) -> Floats:
    if rows * columns > MAX_CELLS:
        raise EpipError(
            f"{rows:,} peaks by {columns:,} groups pass the limit of {MAX_CELLS:,} values. "
            "Give fewer `groups`, or called peaks in place of bins."
        )
    return np.zeros((rows, columns))


def _column(name: str, values: Floats) -> pl.Series:
    if np.any(values % 1):
        return pl.Series(values).round_sig_figs(7).alias(name)
    return pl.Series(name, values.astype(np.int64))


def _file_names(sources: Sequence[Source]) -> dict[Source, str]:
    if len(set(sources)) < len(sources):
        raise EpipError("A file is given twice. Give each once.")
    short = Counter(name_key(short_name(source)) for source in sources)
    return {s: short_name(s) if short[name_key(short_name(s))] == 1 else s.name for s in sources}


def _headed(groups: Sequence[Group]) -> dict[str, Group]:
    """Headings that read back as that many samples, which `total` or `p` would not."""
    headed: dict[str, Group] = {}
    taken = set()
    for group in groups:
        name = " ".join("_".join(filter(None, group)).split())
        if header_key(name) in _RESERVED or meaning(name) != Meaning.UNKNOWN:
            name += "_sample"
        while name_key(name) in taken:
            name += "_2"
        taken.add(name_key(name))
        headed[name] = group
    return headed
