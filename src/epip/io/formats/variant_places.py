"""Where a table's variants lie, and what the table says of their assembly."""

import re
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from epip.errors import input_error, shorten, some
from epip.io.formats.recognition import with_aliases
from epip.io.roles import answer
from epip.io.source import Source
from epip.io.tables.cells import BED3, CHROM, chromosomes, coordinates, intervals, is_missing
from epip.io.tables.layout import Column, header_key
from epip.io.tables.table import Table, peek_table, question, read_long_table
from epip.reading import FROM_1

_CHROMOSOME = r"(?:[Cc]hr)?(?:\d{1,2}|[XYM]|MT)"
VARIANT_ID = rf"({_CHROMOSOME})[-:_](\d+)(?:[-:_]([ACGTN]+)(?:[-:_/][\w<>*-]+)*)?"
"""As in 1_154119580_C_A or chr1:154119580."""
ROWS_TRIED = 2_000

_ASSEMBLIES = {
    "hg18": r"hg18|ncbi36|(?:b|build)36",
    "hg19": r"hg19|(?:grch|b|build|hs)37",
    "hg38": r"hg38|(?:grch|b|build|hs)38",
    "mm10": r"mm10|grcm38",
    "mm39": r"mm39|grcm39",
}
_A_POSITION = re.compile(
    r"(?!lead|index|sentinel|gene|tss).*(pos|position|bp|location|coord)(?!t).*"
)
_A_CHROMOSOME = re.compile(r"(\w{1,5}\d\d)?chr(om(osome)?)?(name|id|num|number|no|\w{1,5}\d\d)?")
_A_BOUND = re.compile(r".*(start|end|stop|left|right|min|max|from|upper|lower).*")
_POSITIONS = ("pos", "bp", "base_pair_location", "hm_pos", "genpos", "chr_position")
_CHROM, _POSITION = with_aliases(
    "variants",
    Column("chrom", (*CHROM.aliases, "hm_chrom"), like=_A_CHROMOSOME),
    Column("position", _POSITIONS, numeric=True),
)
_IDS = (Column("id", pattern=re.compile(VARIANT_ID)),)
_SHAPES = (
    (_CHROM, _POSITION),
    [replace(column, position=None) for column in BED3],
    BED3,
    (CHROM, Column("centimorgans", position=2, numeric=True), replace(_POSITION, position=3)),
    _IDS,
    (CHROM, replace(_POSITION, position=1)),
    (_CHROM,),
)
_SEVERAL = r";| x "
_FARTHEST_LIFT = 20_000_000


class Stated(NamedTuple):
    assembly: str
    by: str
    """As in "its ids say"."""


def assembly_named(text: str) -> str | None:
    """The one assembly that the text names."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text)
    found = [
        n for n, like in _ASSEMBLIES.items() if re.search(rf"(?i)(?<![a-z\d])({like})(?!\d)", text)
    ]
    return found[0] if len(found) == 1 else None


def read_placed_table(source: Source, assembly: str | None) -> Table:
    """Of several columns of positions, the one is taken that is headed with `assembly`."""
    table = read_long_table(source, *_SHAPES)
    if table.header is None and table.positions.get("chrom") in id_columns(table):
        table = read_long_table(source, _IDS)
    if table.header is None and table.above:
        # Under headings, numbers that happen to stand where BED or PLINK have theirs mean nothing.
        if not peek_table(source, _IDS):
            return _by_headings_alone(replace(table, header=table.above), assembly)
        table = read_long_table(source, _IDS)
    if "id" in table.positions and table.header:
        return _ids_or_positions(table, assembly)
    if table.positions.keys() == {"chrom"}:
        return _by_headings_alone(table, assembly)
    if table.header is None:
        chosen = {
            role: at for role in ("chrom", "position") if (at := table.role(role)) is not None
        }
        return replace(table, positions={"chrom": 0} | chosen) if "position" in chosen else table
    if (chosen_at := table.role("position")) is not None and "chrom" in table.positions:
        return replace(table, positions={"chrom": table.positions["chrom"], "position": chosen_at})
    if "position" in table.positions:
        top = table.head(ROWS_TRIED)
        others = _second_positions(top, top.cells("position").cast(pl.Float64, strict=False))
        rivals = [table.positions["position"], *others]
        return replace(
            table, positions=table.positions | {"position": _one_of(table, rivals, assembly)}
        )
    return table


def _ids_or_positions(table: Table, assembly: str | None) -> Table:
    """Ids keep their old positions when a table is lifted, and may be those of other variants."""
    top = table.head(ROWS_TRIED)
    if (chrom := _chromosome_column(table)) is None:
        return table
    at = table.role("position")
    if not table.is_answered("position"):
        others = _second_positions(top, _id_positions(top, top.positions["id"]))
        at = next(
            (at for at in others if assembly and assembly_named(top.label(at)) == assembly), None
        )
        if at is None and not (assembly and all(assembly_named(top.label(at)) for at in others)):
            table.ask("position", others, "the positions, and differs from those in the ids")
    return table if at is None else replace(table, positions={"chrom": chrom, "position": at})


def _by_headings_alone(table: Table, assembly: str | None) -> Table:
    """For a header that has no known word for the position."""
    top, chrom = table.head(ROWS_TRIED), _chromosome_column(table)
    whole = [at for at in range(top.width) if at != chrom and _integers(top, at) is not None]
    named = [at for at in whole if _is_headed_as_a_position(top.label(at))]
    if (at := table.role("position")) is None:
        if "end" in table.positions and {1, 2} <= set(whole) and _are_short_spans(top):
            return table
        if not whole:
            remedy = f"Add the column, or name it as in {answer('position', 'HEADING')}"
            raise input_error(table.source, "no column holds the variants' positions", remedy)
        if not named:
            raise question(table.source, "position", list(map(top.label, whole)), "the positions")
        at = _one_of(table, named, assembly)
    if chrom is None:
        names = (top.cells(c).str.contains(f"^{_CHROMOSOME}$").sum() for c in range(top.width))
        possible = [c for c, count in enumerate(names) if 2 * count > len(top)] or [0]
        if possible != [0]:
            raise question(table.source, "chrom", list(map(top.label, possible)), "the chromosomes")
        chrom = 0
    return replace(table, positions={"chrom": chrom, "position": at})


def _chromosome_column(table: Table) -> int | None:
    chosen = table.role("chrom")
    return _CHROM.among(list(map(header_key, table.header or ()))) if chosen is None else chosen


def _are_short_spans(top: Table) -> bool:
    first, last = (top.cells(at).cast(pl.Float64, strict=False) for at in (1, 2))
    lengths = (last - first).drop_nulls()
    are_alike = assembly_named(top.label(1)) == assembly_named(top.label(2))
    return are_alike and (lengths >= 0).all() and 2 * (lengths <= 100).sum() >= len(lengths)


def _is_headed_as_a_position(heading: str) -> bool:
    key = header_key(heading)
    return bool(
        _A_POSITION.fullmatch(key) or any(re.fullmatch(p, key) for p in _ASSEMBLIES.values())
    )


def _second_positions(top: Table, first: pl.Series) -> list[int]:
    """Columns that give each variant another place nearby, as a lifted copy does."""
    found = []
    for at in filter(lambda at: _is_headed_as_a_position(top.label(at)), top.others()):
        if _A_BOUND.fullmatch(header_key(top.label(at))):
            continue
        if (values := _integers(top, at)) is not None and len(
            gaps := (values - first).abs().drop_nulls()
        ):
            is_own = values.n_unique() >= 0.9 * first.n_unique()
            if is_own and 2 * gaps.is_between(2, _FARTHEST_LIFT).sum() > len(gaps):
                found.append(at)
    return found


def _one_of(table: Table, columns: list[int], assembly: str | None) -> int:
    stated = {at: assembly_named(table.label(at)) for at in columns}
    fitting = [at for at in columns if assembly and stated[at] == assembly]
    possible = fitting or [at for at in columns if not (assembly and stated[at])] or columns
    if len(possible) > 1:
        listed = some([shorten(table.label(at)) for at in possible])
        example = answer("position", table.label(possible[0]))
        remedy = f"Choose the one on the peaks' assembly, as in {example}"
        raise input_error(table.source, f"several columns hold positions: {listed}", remedy)
    return possible[0]


def _integers(table: Table, at: int) -> pl.Series | None:
    cells = table.cells(at)
    values = cells.cast(pl.Float64, strict=False).fill_nan(None)
    given = values.filter(~is_missing(cells))
    is_whole = len(given) and not given.has_nulls() and ((given >= 0) & (given % 1 == 0)).all()
    return values if is_whole else None


def places_of(table: Table) -> pl.DataFrame:
    """`chrom start end`, null for a variant without one position."""
    if "id" in table.positions:
        parts = _id_parts(table, table.positions["id"])
        split = Table(table.source, table.lines, parts, None, {"chrom": 0, "position": 1})
        return placed(split, parts.to_series(2).str.len_bytes().fill_null(1))
    if "position" not in table.positions:
        return _spans(table)
    bases = table.cells(table.find("ref") or table.width).str.extract(r"^(?i)([ACGTN]+)$")
    rows = placed(table, bases.str.len_bytes().fill_null(1))
    if (start := table.find("start")) is None or (end := table.find("end")) is None:
        return rows
    # Unless they are a gene's or a region's, `start` and `end` say how the table counts.
    firsts = table.cells(start).cast(pl.Float64, strict=False)
    lasts = table.cells(end).cast(pl.Float64, strict=False)
    if ((firsts - rows["start"]).abs() <= 1).all() and (lasts > firsts).all():
        return _spans(replace(table, positions={**table.positions, "start": start, "end": end}))
    return rows


def stated_assembly(table: Table, places: pl.DataFrame) -> Stated | None:
    """By the heading of the positions, by ids that have those positions, or in a column."""
    top, positions = table.head(ROWS_TRIED), places["start"].head(ROWS_TRIED) + 1
    for role in ("position", "start"):
        if role in top.positions and (name := assembly_named(top.label(top.positions[role]))):
            return Stated(name, f"its heading {shorten(top.label(top.positions[role]))} says")
    for at in id_columns(top):
        if (_id_positions(top, at) - positions).abs().le(1).all():
            for text in (top.cells(at).drop_nulls()[0], top.label(at)):
                if name := assembly_named(text):
                    return Stated(name, "its ids say")
    for at in top.others():
        cells = top.cells(at).drop_nulls().unique()
        is_build = len(cells) == 1 and re.search(r"(?i)build|assembly|genome", top.label(at))
        if is_build and (name := assembly_named(cells[0]) or assembly_named(f"b{cells[0]}")):
            return Stated(name, f"its column {shorten(top.label(at))} says")
    return None


def id_columns(table: Table) -> list[int]:
    """Those that name variants by their places."""
    top = table.head(ROWS_TRIED)
    like_ids = (top.cells(at).str.contains(f"^{VARIANT_ID}$").sum() for at in range(top.width))
    return [at for at, count in enumerate(like_ids) if 2 * count > len(top)]


def _id_parts(table: Table, at: int) -> pl.DataFrame:
    return table.cells(at).str.extract_groups(f"^{VARIANT_ID}$").struct.unnest()


def _id_positions(table: Table, at: int) -> pl.Series:
    return _id_parts(table, at).to_series(1).cast(pl.Int64, strict=False)


def _spans(table: Table) -> pl.DataFrame:
    is_odd = _is_unplaced(table, "start")
    known = table.filter(~is_odd)
    top = known.head(ROWS_TRIED)
    start, end = coordinates(top, "start"), coordinates(top, "end")
    # In ANNOVAR's and VEP's tables, a single base starts and ends at its position.
    if 2 * (start == end).sum() > len(top):
        return _with_gaps(intervals(known, from_one=True), is_odd)
    spans = intervals(known)
    # Ids count from 1, and show where a table that looks like BED does so too.
    is_like_bed = table.source.reading.coordinates != FROM_1 and (end == start + 1).all()
    if is_like_bed and any((_id_positions(top, at) == start).all() for at in id_columns(top)):
        table.source.reading.coordinates = FROM_1
        spans = spans.with_columns((pl.col("start", "end") - 1).clip(0))
    return _with_gaps(spans, is_odd)


def placed(table: Table, lengths: pl.Series) -> pl.DataFrame:
    """`chrom start end`, from a position that counts from 1."""
    table.source.reading.coordinates = FROM_1
    is_odd = _is_unplaced(table, "position")
    known = table.filter(~is_odd)
    start = (coordinates(known, "position") - 1).clip(0)
    places = {"chrom": chromosomes(known), "start": start, "end": start + lengths.filter(~is_odd)}
    return _with_gaps(pl.DataFrame(places), is_odd)


def _is_unplaced(table: Table, position: str) -> pl.Series:
    """The GWAS Catalog has rows for haplotypes and interactions, and PLINK has a chromosome 0."""
    chrom, place = table.cells("chrom"), table.cells(position)
    is_odd = (
        is_missing(chrom) | is_missing(place) | place.str.contains(_SEVERAL) | (chrom == "0")
    ).fill_null(True)
    table.refuse(
        is_odd & (table.widths < 2) & (table.width > 2), "the row is cut short", "Remove it"
    )
    table.count_odd(is_odd, "without one position, listed as such")
    return is_odd


def _with_gaps(places: pl.DataFrame, is_odd: pl.Series) -> pl.DataFrame:
    if not is_odd.any():
        return places
    rows = ((~is_odd).cum_sum().cast(pl.Int64) - 1).set(is_odd, None)
    return places.select(pl.all().gather(rows)) if len(places) else places.clear(len(rows))
