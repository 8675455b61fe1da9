"""Genes from GTF and GFF3 as GENCODE, Ensembl, RefSeq and UCSC write them.

A gene gets one TSS: that of its canonical transcript where the file tags one, because a gene
record starts at the outermost transcript, which is often a minor one. Otherwise the gene's 5' end.
"""

import re
from urllib.parse import unquote

import polars as pl

from epip.errors import input_error
from epip.io.source import Source
from epip.io.tables.cells import chromosomes, coordinates, strands
from epip.io.tables.table import Table, typed_table
from epip.io.tables.text import MAX_ROWS, first_lines, line_blocks
from epip.io.tables.typed import is_typed, open_typed
from epip.reading import FROM_1

_RECORD = re.compile(r"[^#\s]\S*\s+[^\t]+?\s+\S+\s+\d+\s+\d+\s+\S+\s+[-+.?]\s+[012.]\s+\S+[ =]\S")
_FIELDS = {"chrom": 0, "type": 2, "start": 3, "end": 4, "strand": 6, "attributes": 8}
_SPACED = r"^\s*" + r"(\S+) +" * 8
_GENE_TYPE = r"(?i)^(gene|pseudogene|\w+_gene)$"
_PARTS = r"(?:exon|CDS|\w*(?i:utr)|\w+_codon|intron)"
CANONICAL = r"MANE[_ ]Select|RefSeq[_ ]Select|Ensembl_canonical"
_SYMBOLS = ("gene_name", "gene_symbol", "ref_gene_name")
_OF_A_GENE = ("key", "chrom", "strand")


def is_gff(source: Source) -> bool:
    lines = first_lines(source)
    if is_typed(source):
        lines = ["\t".join(cells) for _, cells in open_typed(source).opening]
    return any(line.startswith("##gff-version") or _RECORD.match(line[:2000]) for line in lines)


def read_gff_genes(source: Source) -> pl.DataFrame:
    """`chrom start end strand gene gene_id name gene_type`."""
    records = _read_records(source)
    if records.is_empty():
        raise input_error(source, "no genes or transcripts with a strand", "Give a gene annotation")
    genes = records.filter("is_gene")
    orphans = records.join(genes, on=["key", "chrom"], how="anti")
    if len(genes):  # In GFF3, such a record's parent may be a transcript.
        orphans = orphans.filter(~pl.col("has_parent"))
    spans = pl.concat([genes.with_columns(locus=0), _loci(orphans)], how="vertical_relaxed")
    spans = spans.group_by(*_OF_A_GENE, "locus", "symbol").agg(
        pl.min("start", "gene", "gene_id", "gene_type"), pl.max("end")
    )
    canonical = (
        records.filter("is_canonical", ~pl.col("is_gene"))
        .group_by(_OF_A_GENE)
        .agg(first=pl.min("start"), last=pl.max("end"))
    )
    gene_id = pl.coalesce("gene_id", "key").str.strip_prefix("gene:").str.strip_prefix("gene-")
    is_inside = (pl.col("first") < pl.col("end")) & (pl.col("last") > pl.col("start"))
    named = spans.join(canonical, on=_OF_A_GENE, how="left").select(
        "chrom",
        "strand",
        "gene_type",
        start=pl.when(is_inside).then("first").otherwise("start"),
        end=pl.when(is_inside).then("last").otherwise("end"),
        gene=pl.coalesce("gene", gene_id),
        gene_id=gene_id,
    )
    escaped = named.filter(pl.col("gene").str.contains("%", literal=True))["gene"]
    gene = pl.col("gene").replace({name: unquote(name) for name in escaped})
    return named.with_columns(gene=gene, name=gene)


def _loci(transcripts: pl.DataFrame) -> pl.DataFrame:
    """Tell apart the genes that share an id: by their names, or as copies that do not overlap.

    StringTie gives one id to all genes that a transcript joins, and UCSC to all copies of a gene.
    """
    is_named = pl.col("symbol").is_not_null()
    gene = (*_OF_A_GENE, "symbol")
    ordered = transcripts.filter(is_named | ~is_named.any().over(_OF_A_GENE)).sort("start")
    is_apart = (pl.col("start") > pl.col("end").cum_max().shift()).fill_null(False)
    return ordered.with_columns(locus=(is_apart & ~pl.col("is_part")).cum_sum().over(gene))


def _read_records(source: Source) -> pl.DataFrame:
    """Genes and transcripts; their exons only until the file shows that it has better."""
    source.reading.format, source.reading.coordinates = "GTF or GFF3", FROM_1
    source.reading.odd_rows.clear()
    if is_typed(source):
        table = typed_table(source, _FIELDS)
        whole = table.filter(~table.cells("type").str.contains(rf"^{_PARTS}$"))
        return _parse(whole if len(whole) else table)
    parts, count, has_whole_records = [], 0, False
    for block in line_blocks(source):
        sequences = (block["text"] == "##FASTA").arg_true()
        lines = block.head(sequences[0]) if len(sequences) else block
        lines = lines.filter(~pl.col("text").str.contains(r"^\s*(#|$|track |browser )"))
        whole_lines = lines.filter(~pl.col("text").str.contains(rf"^[^\t]*\t[^\t]*\t{_PARTS}\t"))
        has_whole_records |= len(whole_lines) > 0
        parts.append(_parse(_fields(source, whole_lines if has_whole_records else lines)))
        count += len(parts[-1])
        if count > MAX_ROWS:
            raise input_error(source, f"more than {MAX_ROWS:,} records", "Keep the gene lines only")
        if len(sequences):
            break
    return pl.concat(parts)


def _fields(source: Source, lines: pl.DataFrame) -> Table:
    text = pl.col("text")
    with_tabs = text.str.replace(_SPACED, "\t".join(f"${{{n}}}" for n in range(1, 9)) + "\t")
    tabbed = pl.when(text.str.contains("\t", literal=True)).then(text).otherwise(with_tabs)
    return Table(source, lines["line"], lines.select(tabbed)["text"].str.split("\t"), None, _FIELDS)


def _parse(table: Table) -> pl.DataFrame:
    table.refuse(table.widths < 9, "fewer than 9 columns", "Check that the file is whole")
    is_gene = table.text("type").str.contains(_GENE_TYPE)
    attributes = table.cells("attributes")

    def attribute(*names: str) -> pl.Series:
        found = (attributes.str.extract(rf'(?:^"?|;)\s*{name}[ =]"*([^";]+)') for name in names)
        return pl.select(pl.coalesce(*found).str.strip_chars()).to_series()

    # GFF3 ties a transcript to its gene by Parent and ID, GTF by gene_id.
    key = attribute("ID", "gene_id").zip_with(is_gene, attribute("Parent", "gene_id"))
    # AUGUSTUS and BRAKER write a gene's id alone.
    key = key.fill_null(attributes.str.extract(r"^([^\s;=]+);?$").set(~is_gene, None))
    table.refuse(is_gene & key.is_null(), "the gene has no gene_id or ID", "Add one")
    records = pl.DataFrame(
        {
            "key": key,
            "is_gene": is_gene,
            "is_canonical": attributes.str.contains(CANONICAL),
            "is_part": table.cells("type").str.contains(rf"^{_PARTS}$"),
            "has_parent": attributes.str.contains(r"(?:^|;)\s*Parent="),
            "symbol": attribute(*_SYMBOLS),
            "gene": attribute(*_SYMBOLS, "Name", "gene"),
            "gene_id": attribute("ref_gene_id", "gene_id"),
            "gene_type": attribute("gene_type", "gene_biotype", "biotype"),
        }
    )
    table, records = table.filter(key.is_not_null()), records.filter(key.is_not_null())
    unknown = strands(table, "strand", required=False).is_null()
    table, records = table.without(unknown, "without a strand"), records.filter(~unknown)
    start, end = coordinates(table, "start"), coordinates(table, "end")
    table.refuse(
        (start > end) | (start < 1), "start is {}: 0, or after the end", "Correct it", start
    )
    return records.with_columns(
        chrom=chromosomes(table), start=start - 1, end=end, strand=strands(table, "strand")
    )
