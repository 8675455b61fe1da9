"""Write result tables, a block at a time, in the formats that other tools read."""

import gzip
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from epip.errors import EpipError, unknown

_SUFFIXES = {".parquet": "parquet", ".pq": "parquet", ".bedpe": "bedpe", ".interact": "interact"}
_FORMULA = r"^([=@\t\r]|[-+].*[(|!])"
_NAMES_OF_PLACES = ("class", "strand")
_ROWS_PER_GROUP = 1 << 18
_INTERACT_TRACK = b'track type=interact name="epip" interactDirectional=true visibility=full\n'


def _score(links: pl.DataFrame) -> pl.Expr:
    """Formats with one score get `regulation` if the model has it."""
    return pl.col("regulation" if "regulation" in links.columns else "contact")


def _word(column: str) -> pl.Expr:
    """Genome browsers split lines at any white space."""
    return pl.col(column).fill_null(".").str.replace_all(r"\s+", "_")


def _bedpe(links: pl.DataFrame) -> pl.DataFrame:
    scores = [name for name in ("contact", "regulation") if name in links.columns]
    return links.select(
        pl.col("chrom").alias("#chrom1"),
        start1="start",
        end1="end",
        chrom2="chrom",
        start2="tss",
        end2=pl.col("tss") + 1,
        name=_word("gene"),
        score=_score(links),
        strand1=pl.lit("."),
        strand2=_word("strand"),
        sample=_word("sample"),
    ).hstack(links.select(scores))


def _interact(links: pl.DataFrame) -> pl.DataFrame:
    return links.select(
        "chrom",
        chromStart=pl.min_horizontal("start", "tss"),
        chromEnd=pl.max_horizontal("end", pl.col("tss") + 1),
        name=_word("gene"),
        score=(_score(links) * 1000).round().cast(pl.Int32),
        value=_score(links),
        exp=_word("sample"),
        color=pl.lit("#1F5FA8"),
        sourceChrom="chrom",
        sourceStart="start",
        sourceEnd="end",
        sourceName=pl.format("{}:{}-{}", "chrom", "start", "end"),
        sourceStrand=pl.lit("."),
        targetChrom="chrom",
        targetStart="tss",
        targetEnd=pl.col("tss") + 1,
        targetName=_word("gene"),
        targetStrand=_word("strand"),
    )


def _e2g(links: pl.DataFrame) -> pl.DataFrame:
    return links.select(
        pl.col("chrom").alias("chr"),
        "start",
        "end",
        name=pl.format("{}|{}:{}-{}", "class", "chrom", "start", "end"),
        TargetGene="gene",
        CellType="sample",
        Score=_score(links),
        TargetGeneEnsemblID="gene_id",
        TargetGeneTSS="tss",
        DistanceToTSS=((pl.col("start") + pl.col("end")) // 2 - pl.col("tss")).abs(),
        isSelfPromoter=pl.when(pl.col("class") == "self-promoter")
        .then(pl.lit("TRUE"))
        .otherwise(pl.lit("FALSE")),
        **{"class": "class"},
    )


def _epip2019(links: pl.DataFrame) -> pl.DataFrame:
    return links.select(pl.format("{}_{}_{}", "chrom", "start", "end"), "_name")


def public(table: pl.DataFrame) -> pl.DataFrame:
    """Without the gene file's own spelling of the gene, which only the 2019 format shows."""
    return table.drop("_name", strict=False)


_LAYOUTS: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
    "tsv": public,
    "csv": public,
    "parquet": public,
    "bedpe": _bedpe,
    "interact": _interact,
    "e2g": _e2g,
    "epip2019": _epip2019,
}
_PLAIN_TABLES = ("tsv", "csv", "parquet")
Encoded = bytes | pl.DataFrame


@dataclass(frozen=True)
class Format:
    name: str = "tsv"
    gzipped: bool = False

    @classmethod
    def choose(cls, path: Path | None, name: str | None = None, *, links: bool = False) -> "Format":
        """From a name such as `bedpe` or `tsv.gz`, or else from the file's suffix."""
        file = "" if path is None else path.name.lower()
        suffix = Path(file.removesuffix(".gz")).suffix
        if name is None and suffix in (".xlsx", ".xls", ".bb", ".zip", ".bz2", ".xz", ".zst"):
            raise EpipError(
                f"{path}: epip does not write {suffix} files. End it in .tsv, .csv or .parquet."
            )
        asked = (name or _SUFFIXES.get(suffix, "csv" if suffix == ".csv" else "tsv")).lower()
        chosen = cls(asked.removesuffix(".gz"), file.endswith(".gz") or asked.endswith(".gz"))
        allowed = _LAYOUTS if links else _PLAIN_TABLES
        if chosen.name not in allowed:
            raise unknown("format", chosen.name, allowed)
        if chosen.gzipped and chosen.name == "parquet":
            raise EpipError("Parquet is compressed already. Leave out the .gz.")
        return chosen

    @property
    def suffix(self) -> str:
        stem = f"{self.name}.tsv" if self.name in ("e2g", "epip2019") else self.name
        return f".{stem}.gz" if self.gzipped else f".{stem}"

    def encode(self, table: pl.DataFrame) -> Encoded:
        """The costly half of writing, which threads can do side by side."""
        table = _LAYOUTS[self.name](table)
        return table if self.name == "parquet" else self._bytes(table, header=False)

    def write(self, stream: BinaryIO, empty: pl.DataFrame, blocks: Iterable[Encoded]) -> None:
        """Write encoded blocks under the header of `empty`, a table with their columns."""
        empty = _LAYOUTS[self.name](empty)
        if self.name == "parquet":
            _write_parquet(stream, empty, (b for b in blocks if isinstance(b, pl.DataFrame)))
            return
        if self.name == "interact":
            stream.write(self._packed(_INTERACT_TRACK))
        else:
            stream.write(self._bytes(empty, header=self.name != "epip2019"))
        stream.writelines(block for block in blocks if isinstance(block, bytes))

    def _bytes(self, table: pl.DataFrame, header: bool) -> bytes:
        # Users' headings may read as polars's patterns, so the columns go by their numbers.
        headings = pl.Series(table.columns).str.replace(_FORMULA, "'${1}").to_list()
        table = pl.DataFrame(
            [_as_plain(c.alias(str(at)), c.name) for at, c in enumerate(table.iter_columns())]
        )
        table.columns = headings
        separator = "," if self.name == "csv" else "\t"
        return self._packed(table.write_csv(separator=separator, include_header=header).encode())

    def _packed(self, text: bytes) -> bytes:
        # Members of a gzip file can be joined. Level 3 is near the default's size at twice the
        # speed.
        return gzip.compress(text, compresslevel=3, mtime=0) if self.gzipped else text


def _as_plain(cells: pl.Series, heading: str) -> pl.Series:
    """A spreadsheet would run a name that reads as a formula."""
    if cells.dtype in (pl.Categorical, pl.Enum):
        cells = cells.cast(pl.String)
    if cells.dtype != pl.String or heading in _NAMES_OF_PLACES:
        return cells
    return cells.str.replace(_FORMULA, "'${1}") if cells.str.contains(_FORMULA).any() else cells


def _write_parquet(stream: BinaryIO, empty: pl.DataFrame, blocks: Iterable[pl.DataFrame]) -> None:
    """polars cannot append to a file, so the rows wait in scratch files and not in memory."""
    with TemporaryDirectory() as scratch:
        parts: list[Path] = []

        def set_aside(rows: pl.DataFrame) -> None:
            parts.append(Path(scratch, f"{len(parts)}.arrow"))
            packed = io.BytesIO()
            rows.write_ipc(packed, compression="lz4")
            parts[-1].write_bytes(packed.getbuffer())

        held = empty
        for block in blocks:
            held = held.vstack(block)
            if len(held) >= _ROWS_PER_GROUP:
                set_aside(held)
                held = empty
        set_aside(held)
        pl.scan_ipc(parts, glob=False).sink_parquet(stream, row_group_size=_ROWS_PER_GROUP)
