"""`epip count`."""

from collections.abc import Mapping, Sequence

import polars as pl

from epip.errors import EpipError
from epip.execution.workers import bind_libraries
from epip.io.formats.alignments import ReadRules
from epip.io.formats.regions import read_regions
from epip.io.output.atomic import together
from epip.io.output.destination import Destination, Output
from epip.io.output.links import Format
from epip.io.provenance import Provenance
from epip.io.roles import ColumnRoles
from epip.io.source import Input, Source, sources_of
from epip.io.tables.choices import check_headings
from epip.progress import Journal
from epip.samples.assays import SIGNAL_ROLES, parse_role
from epip.samples.checks import check_reads
from epip.samples.clusters import OUTSIDE_PEAKS
from epip.samples.counting import count_files
from epip.samples.grouping import GroupChoice, Grouping
from epip.samples.pseudobulk import sheet_of


def count(
    files: Input | Sequence[Input],
    *,
    peaks: Input | None = None,
    groups: GroupChoice = None,
    assay: str | None = None,
    drop_duplicates: bool = False,
    columns: Mapping[str, str | None] | None = None,
    per_gene: bool = False,
    output: Output = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Count reads, fragments or cells on a peak set, for `predict` and `compare` to read.

    Args:
        files: BAM, CRAM, tagAlign, 10x fragments, bigWig or bedGraph; h5ad, h5mu, 10x h5, a matrix
            folder, or an AnnData or MuData.
        peaks: The regions to count on; by default, a matrix's own.
        groups: A table headed barcode, group; or a column of the cells' annotation, or two for
            group and donor.
        assay: What the files measure. Only ATAC-seq's reads are shifted; by default, all pairs are.
        drop_duplicates: Count a BAM's fragments with the same ends and cell once, marked or not.
        columns: Headings by role, as in `{"group": "predicted.id"}`. None says that there is none.
        per_gene: Return the matched RNA's counts instead.
        output: A file for the table. With RNA or donors, `<name>.expression.<suffix>` and the
            sheet `<name>.samples.<suffix>` are written beside it.
        threads: Cores to use; by default, all.

    Returns:
        `chrom start end`, then a column for each file or group.

    Example:
        >>> reads = pl.DataFrame({"chrom": "chr1", "start": [10, 40], "end": [60, 90]})
        >>> epip.count(reads, peaks=reads.head(1)).row(0)
        ('chr1', 10, 60, 2)
    """
    if threads is not None:
        bind_libraries(threads)
    roles = ColumnRoles.of(columns)
    sources = sources_of(files, roles)
    if not sources:
        raise EpipError("Give the files to count: reads, fragments, coverage or a matrix of cells.")
    if (role := assay and parse_role(assay)) and role not in SIGNAL_ROLES:
        raise EpipError(f"`assay` is {assay!r}, which has no peaks. Name one such as ATAC.")
    grouping, journal = Grouping.of(groups, roles), Journal("count")
    regions = None if peaks is None else Source.of(peaks, roles)
    inputs = [("counted", s) for s in sources] + [("peaks", regions), ("groups", grouping.table)]
    read = {source: name for name, source in inputs if source is not None}
    check_headings(roles, read)
    destination = Destination.of(output, list(read))
    Format.choose(destination.path)
    genes, sheet = destination.beside("expression"), destination.beside("samples")
    if grouping.table is not None:
        journal.read(grouping.table)
    places = None
    if regions is not None:
        places = read_regions(regions).unique(maintain_order=True)
        journal.read(regions)
        for source in sources:
            check_reads(source, regions, places)
    rules = ReadRules(role == "ATAC" if role else None, drop_duplicates)
    counts = count_files(sources, places, grouping, journal, rules)
    if per_gene and counts.expression is None:
        raise EpipError("These files have no RNA. Leave out `per_gene`.")
    options = {
        "groups": list(grouping.headings) or None,
        "assay": role,
        "drop_duplicates": drop_duplicates,
        "columns": columns and dict(roles.headings),
    }
    provenance = Provenance("count", options, tuple(s.entry(name) for s, name in read.items()))
    record = {**provenance.record(), "count": journal.summary(), OUTSIDE_PEAKS: counts.outside}
    has_donors = any(group.donor for group in counts.groups.values())
    chosen = counts.expression if per_gene and counts.expression is not None else counts.peaks
    if not (destination.path and genes.path):
        return destination.deliver(chosen, lambda: record)
    needs_a_sheet = bool(counts.with_expression or has_donors)
    with together():
        destination.deliver(counts.peaks, lambda: record)
        if counts.expression is not None:
            genes.deliver(counts.expression, lambda: record)
        if needs_a_sheet:
            listed = sheet_of(counts, role or "ATAC", destination.path.name, genes.path.name)
            sheet.deliver(listed, lambda: record)
    if needs_a_sheet:
        journal.note(f"give {sheet.path} as `samples`, to use the RNA or the donors too")
    return chosen
