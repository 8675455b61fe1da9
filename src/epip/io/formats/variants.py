"""Variants from a VCF, a BED file, a GWAS table or PLINK's .bim."""

import re
from dataclasses import dataclass, field, replace

import polars as pl

from epip.errors import input_error, shorten
from epip.intervals.chromosomes import canonical
from epip.io.formats.fine_mapping import as_one_row_a_variant, pips_and_sets, repeats
from epip.io.formats.headings import Meaning, meaning
from epip.io.formats.recognition import by_headings
from epip.io.formats.variant_places import (
    ROWS_TRIED,
    VARIANT_ID,
    Stated,
    assembly_named,
    id_columns,
    places_of,
    read_placed_table,
    stated_assembly,
)
from epip.io.formats.vcf import is_vcf, read_vcf
from epip.io.roles import answer
from epip.io.source import Source
from epip.io.tables.cells import as_given, is_missing
from epip.io.tables.layout import header_key
from epip.io.tables.table import Table
from epip.io.tables.text import first_lines

_ID_HEADINGS = (
    *("tag_variant_id", "tagVariant.id", "rsid", "rsids", "snp", "snps", "id", "variant"),
    *("variant_id", "markername", "name"),
)
_CONTIG = re.compile(r"##contig=<(?=.*\bID=([^,>]+))(?=.*\blength=(\d{1,12}))")
_ABOUT_THE_GENOME = re.compile(r"(?i)#+\s*\w*(reference|assembly|contig|build)\w*\s*[=:]")
_FEWEST_TESTS = 20


@dataclass(frozen=True)
class Variants:
    rows: pl.DataFrame
    """`variant chrom start end pip set is_repeat`, in the file's order.

    A variant spans its reference bases. The place is null for a variant without one, and `set` for
    one that is in no credible set. A repeat is a further row for a variant that its set has.
    """
    carried: pl.DataFrame
    """The file's other columns."""
    has_pips: bool = False
    has_sets: bool = False
    sizes: dict[str, int] = field(default_factory=dict)
    stated: Stated | None = None


def read_variants(source: Source, assembly: str | None = None) -> Variants:
    """`assembly` chooses among columns of positions."""
    lines = [] if source.is_folder else first_lines(source, 1 << 20)
    found, alleles = (
        _of_vcf(read_vcf(source))
        if is_vcf(lines)
        else _of_table(as_one_row_a_variant(source), assembly)
    )
    names = found.rows["variant"]
    is_unnamed = is_missing(names)
    if is_unnamed.any():
        place = pl.format("{}:{}", "chrom", pl.col("start") + 1)
        names = found.rows.select(pl.when(is_unnamed).then(place).otherwise(names)).to_series()
    rows = found.rows.with_columns(variant=names, set="set" if found.has_sets else names)
    rows = rows.select("variant", "chrom", "start", "end", "pip", "set")
    is_repeat = repeats(rows.with_columns(found.rows["variant"].set(is_unnamed, None)), alleles)
    if count := int(is_repeat.sum()):
        source.reading.format = f"{source.reading.format} ({count:,} repeats count once)"
    sizes = {canonical(m[1]): int(m[2]) for line in lines if (m := _CONTIG.match(line))}
    named = (assembly_named(line) for line in lines if _ABOUT_THE_GENOME.match(line))
    in_header = next((Stated(name, "its header says") for name in named if name), None)
    return replace(
        found,
        rows=rows.with_columns(is_repeat=is_repeat),
        sizes=sizes,
        stated=found.stated or in_header,
    )


def _of_vcf(rows: pl.DataFrame) -> tuple[Variants, pl.DataFrame]:
    has_pips, has_sets = (rows[name].count() > 0 for name in ("pip", "set"))
    rows = rows.with_columns(pl.col("pip").fill_null(0.0 if has_pips else 1.0))
    alleles = rows.select("ref", "alt")
    return Variants(rows, alleles, has_pips, has_sets), alleles


def _of_table(source: Source, assembly: str | None) -> tuple[Variants, pl.DataFrame]:
    """With the columns that tell apart the alleles of one position."""
    table = read_placed_table(source, assembly)
    tool, named = by_headings(table, "variants"), table.role("variant", *_ID_HEADINGS)
    plain = "a table"
    if table.header is None:
        usual = table.positions.get("id", 3 if "end" in table.positions else 2)
        if "centimorgans" in table.positions:
            plain, usual = "PLINK's .bim", 1
        elif "end" in table.positions:
            plain = "BED"
        elif (
            "position" in table.positions
            and not table.head(1).cells(2).str.contains(r"[a-z:_]").all()
        ):
            usual = table.width  # Alleles or numbers, and no name.
        named = named if table.is_answered("variant") else usual
    source.reading.format = tool.name if tool else plain
    if "id" in table.positions:
        if named is not None and table.cells(named).str.contains(f"^{VARIANT_ID}$").any():
            table = replace(table, positions={"id": named})
        named = table.positions["id"] if named is None else named
    rows, alleles = places_of(table), _allele_columns(table)
    pip, sets, used = pips_and_sets(table, rows, [named, *alleles])
    if pip is None and sets is None:
        _refuse_whole_statistics(table)
    named = None if table.header is None and named in used else named
    names = table.cells(table.width if named is None else named)
    taken = {*table.positions.values(), named, *(used if table.header is None else used[:1])}
    stated = stated_assembly(table, rows)
    if stated is None and tool is not None and tool.assembly:
        stated = Stated(tool.assembly, f"the format of {tool.name} says")
    rows = rows.with_columns(variant=names, pip=1.0 if pip is None else pip, set=sets)
    carried = _carried(table, taken)
    kinds = pl.DataFrame(
        {str(at): carried[at] if at in carried else table.cells(at) for at in alleles}
    )
    columns = pl.DataFrame(list(carried.values()))
    return Variants(rows, columns, pip is not None, sets is not None, stated=stated), kinds


def _allele_columns(table: Table) -> list[int]:
    top = table.head(ROWS_TRIED)
    bases = (top.cells(at).str.contains(r"^(?i)[ACGT]+$").sum() for at in range(top.width))
    with_alleles = (
        at for at in id_columns(top) if top.cells(at).str.contains("[ACGT]([-:_]|$)").any()
    )
    return [*(at for at, count in enumerate(bases) if 2 * count > len(top)), *with_alleles]


def _refuse_whole_statistics(table: Table) -> None:
    """Each row would pass for a finding."""
    columns = [at for at in table.others() if meaning(table.label(at)) == Meaning.SIGNIFICANCE]
    if table.is_answered("p_value"):
        columns = [at for at in [table.role("p_value")] if at is not None]
    by_chance = {}
    for at in columns:
        p = table.cells(at).cast(pl.Float64, strict=False).drop_nulls()
        if "log" in header_key(table.label(at)) or (p > 1).any():
            p = 10 ** -p.abs()
        if len(p) >= _FEWEST_TESTS:
            by_chance[table.label(at)] = float((p >= 0.05).sum()) / len(p)
    # Tests of heterogeneity and the like may stand beside that of the trait.
    if by_chance and by_chance[best := min(by_chance, key=by_chance.__getitem__)] > 0.5:
        problem = (
            f"{by_chance[best]:.1%} of its variants have p of 0.05 or more under {shorten(best)}, "
            "so these are whole summary statistics and not findings"
        )
        remedy = (
            "Give the credible sets, or the variants with p under 5e-8; to take every row, give "
            + answer("p_value")
        )
        raise input_error(table.source, problem, remedy)


def _carried(table: Table, taken: set[int | None]) -> dict[int, pl.Series]:
    header, columns, names = table.header or [], {}, set()
    for at in range(table.width):
        name = (header[at] if at < len(header) else "") or f"column_{at + 1}"
        if at not in taken:
            names.add(name := name if name not in names else f"{name}_{at + 1}")
            columns[at] = as_given(table, at).alias(name)
    return columns
