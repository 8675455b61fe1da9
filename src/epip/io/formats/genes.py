"""Gene files: BED6 and tables here, GTF and GFF3 in `gff`."""

from dataclasses import replace

import polars as pl

from epip.errors import input_error
from epip.io.formats import gff
from epip.io.formats.bigfiles import with_bigbed_as_text
from epip.io.formats.recognition import by_headings, with_aliases
from epip.io.roles import answer
from epip.io.source import Source
from epip.io.tables.cells import (
    BED3,
    CHROM,
    chromosomes,
    coordinates,
    intervals,
    is_missing,
    strands,
)
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, read_table
from epip.reading import FROM_0, FROM_1

_SYMBOLS = (
    *("gene_name", "symbol", "gene_symbol", "hgnc_symbol", "mgi_symbol", "Approved symbol"),
    *("gene", "name"),
)
_IDS = ("gene_id", "Ensembl_ID", "ensembl_gene_id")
_TYPES = ("gene_type", "gene_biotype", "biotype", "transcript_type", "transcript_biotype")
_SPAN = with_aliases("genes", *BED3)
_AT_TSS = with_aliases(
    "genes",
    replace(CHROM, position=None),
    Column("tss", ("transcription_start_site",), numeric=True),
)
ID_AND_SYMBOL = r"^(ENS[A-Z]*G\d+(?:\.\d+)?(?:_\d+)?(?:_PAR_Y)?)_(.+)$"
_SYMBOL = r"^\d*[A-Za-z][\w.()@/'-]{0,24}$"
_ACCESSION = r"^[A-Z_]{3,}[a-z]{0,2}\d{6}"
_FEWEST_WINDOWS = 10
_USUAL_WINDOWS = (50, 100, 200, 250, 500, 1_000)


def read_genes(source: Source) -> pl.DataFrame:
    """`chrom start end strand gene gene_id name gene_type tss length`, a row for each TSS, sorted.

    `name` is the gene as the file spells it; a name like `ENSG..._SYMBOL` gives both of the others.
    """
    source = with_bigbed_as_text(source)
    genes = gff.read_gff_genes(source) if gff.is_gff(source) else _read_bed_genes(source)
    columns = ("chrom", "start", "end", "strand", "gene", "gene_id", "name", "gene_type")
    return with_tss(genes.select(columns))


def window_width(genes: pl.DataFrame) -> int | None:
    """Real genes differ in length, so rows of one width are windows around their TSSs."""
    widths = (genes["end"] - genes["start"]).filter(genes["start"] > 0)
    is_one = len(widths) >= _FEWEST_WINDOWS and widths.n_unique() == 1
    return int(widths[0]) if is_one and widths[0] > 2 else None


def centred(windows: pl.DataFrame, width: int) -> pl.DataFrame:
    """Each gene starts in the middle of its window, and its length is not known."""
    tss = (pl.col("end") - (width + 1) // 2 - (pl.col("strand") == "-") * (1 - width % 2)).clip(0)
    return windows.with_columns(start=tss, end=tss + 1)


def with_tss(genes: pl.DataFrame) -> pl.DataFrame:
    order = ("chrom", "tss", "strand", "name", "gene_id")
    return (
        genes.with_columns(
            tss=pl.when(pl.col("strand") == "+").then("start").otherwise(pl.col("end") - 1),
            length=pl.col("end") - pl.col("start"),
        )
        .sort(*order, -pl.col("length"))
        .unique(order, keep="first", maintain_order=True)
    )


def _read_bed_genes(source: Source) -> pl.DataFrame:
    table = read_table(source, _SPAN, _AT_TSS)
    tool = by_headings(table, "genes")
    known = tool.aliases if tool else {}
    source.reading.format = tool.name if tool else "a table" if table.header else "BED"

    used: list[int | None] = []

    def find(role: str, *headings: str) -> int | None:
        used.append(table.role(role, *([known[role]] if role in known else []), *headings))
        return used[-1]

    table = _stranded(table, find("strand", "strand"))
    given_id = _filled(table, find("gene_id", *_IDS), r"^ENS[A-Z]*G\d")
    gene_type = _filled(table, find("gene_type", *_TYPES), "^protein_coding$")
    tss = find("tss", *_AT_TSS[1].keys)
    if (named := find("gene", *_SYMBOLS)) is None and table.header and given_id.count():
        used.append(named := _column_of_symbols(table, table.others(*used)))
    name = _names(table, named, given_id)
    table.name_unused(*used, *[3] * (named is None and not given_id.count()))
    from_one = tool is not None and tool.from_one
    genes = _spans(table, tss, from_one)
    return genes.with_columns(
        name=name,
        gene_type=gene_type,
        gene=name.str.extract(ID_AND_SYMBOL, 2).fill_null(name),
        gene_id=name.str.extract(ID_AND_SYMBOL, 1).fill_null(given_id).fill_null(name),
    )


def _stranded(table: Table, named: int | None) -> Table:
    """The strand is in column 6, or column 5 in a file that leaves out the score."""
    is_short = table.width == 5 and table.cells(4).is_in(["+", "-"]).any()
    at = (4 if is_short else 5) if named is None else named
    table = replace(table, positions={**table.positions, "strand": at})
    unknown = strands(table, "strand", required=False).is_null() & (table.widths > at)
    return table.without(unknown, "without a strand") if 2 * unknown.sum() < len(table) else table


def _column_of_symbols(table: Table, columns: list[int]) -> int | None:
    """Beside ids: the one whose cells are single words, mostly different, and no ids themselves."""

    def holds_symbols(at: int) -> bool:
        cells = table.cells(at).drop_nulls()
        is_symbol = cells.str.contains(_SYMBOL) & ~cells.str.contains(_ACCESSION)
        return (
            len(cells) > 1
            and is_symbol.sum() > 0.9 * len(cells)
            and 2 * cells.n_unique() > len(cells)
        )

    if len(found := list(filter(holds_symbols, columns))) > 1:
        table.ask("gene", found, "the genes' symbols")
    return found[0] if len(found) == 1 and not table.is_answered("gene") else None


def _names(table: Table, named: int | None, ids: pl.Series) -> pl.Series:
    if named is None and not ids.count() and table.header and table.positions["strand"] < 4:
        problem, remedy = (
            "no heading says which column names the genes",
            f"Head it gene, or give {answer('gene', 'HEADING')}",
        )
        raise input_error(table.source, problem, remedy)
    if named is None and table.header and ids.count():
        names = ids
    else:
        names = table.cells(3 if named is None else named).fill_null(ids)
    table.refuse(names.is_null(), "name is missing", "Fill it in or remove the row")
    return names


def _filled(table: Table, named: int | None, pattern: str) -> pl.Series:
    """The named column or, as ABC's gene lists often lose their header, the one like `pattern`."""
    if named is None and table.header is None:
        extra = range(6, min(table.width, 12))
        named = next((at for at in extra if table.cells(at).str.contains(pattern).any()), None)
    cells = table.cells(table.width if named is None else named)
    return cells.set(is_missing(cells), None)


def _spans(table: Table, tss_column: int | None, from_one: bool) -> pl.DataFrame:
    """`chrom start end strand`, where each row starts at its TSS."""
    strand = strands(table, "strand")
    if "start" not in table.positions:
        table.source.reading.coordinates = FROM_1 if from_one else FROM_0
        tss = (coordinates(table, "tss") - int(from_one)).clip(0)
        return pl.DataFrame(
            {"chrom": chromosomes(table), "start": tss, "end": tss + 1, "strand": strand}
        )
    genes = intervals(table, from_one=from_one).with_columns(strand)
    if tss_column is not None:
        return _from_tss(genes, coordinates(table, tss_column), from_one)
    if (width := window_width(genes)) is not None and width - width % 2 in _USUAL_WINDOWS:
        table.source.reading.format = f"windows of {width:,} bp, centred on the TSSs"
        return centred(genes, width)
    return genes


def _from_tss(genes: pl.DataFrame, given: pl.Series, from_one: bool) -> pl.DataFrame:
    """The TSSs that are a gene's 5' end show, for each strand, how the column counts."""
    is_forward, start, end = pl.col("strand") == "+", pl.col("start"), pl.col("end")
    slip = pl.col("tss") - pl.when(is_forward).then(start).otherwise(end - 1)
    is_one_on = ((slip == 1).sum() > (slip == 0).sum()).over("strand") | from_one
    tss = (pl.col("tss") - is_one_on.cast(pl.Int64)).clip(0)
    return genes.with_columns(tss=given).with_columns(
        start=pl.when(is_forward).then(tss).otherwise(pl.min_horizontal(start, tss)),
        end=pl.when(is_forward).then(pl.max_horizontal(end, tss + 1)).otherwise(tss + 1),
    )
