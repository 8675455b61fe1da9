"""Find a file's cells in a table whose barcodes were renamed when runs were merged.

A name is the barcode's bases with a tag around them, as in liver#AAAC-1 or AAAC-1_2. Runs draw
on one list of barcodes, so only the tag tells their cells apart.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.arrays import Ints
from epip.errors import EpipError, input_error, shorten, some
from epip.io.roles import answer

_BASES = r"[ACGTN]{6,}(?:[-+_.,][ACGTN]{6,})*"
_AT_THE_END = r"([ACGT]{4,})[^A-Za-z]*$"
_PLAIN = ["\t", "\t-1"]
_LEAD, _LEAST_SHARE = 2, 0.3
NEEDS_FILE = "Give the groups a column `file` with each cell's file, or name yours as in " + answer(
    "file", "HEADING"
)


@dataclass(frozen=True)
class Barcodes:
    names: pl.Series
    """As one file spells them."""
    numbers: Ints
    """Each one's group, and last -1, for a barcode that is not listed."""
    cells: Ints
    """Each one's row in the table."""

    @classmethod
    def of(
        cls, source: object, name: str, seen: pl.Series, listed: pl.DataFrame, is_its_own: bool
    ) -> "Barcodes":
        """`seen` are some of the file's barcodes, once for each read or cell.

        `listed` has `cell barcode number`; `is_its_own` says that all are of this file.
        """
        theirs = _split(seen.drop_nulls().alias("barcode").value_counts(name="reads"), name)
        ours, tags = _split(listed, name), theirs["tag"].unique()
        barcode = pl.col("barcode")
        bare = barcode.str.replace(f"^{pl.escape_regex(name)}[_#:]", "")
        forms = [barcode, bare, bare.str.strip_suffix("-1"), bare + "-1"]
        # A file that is itself merged spells its cells as the table does.
        if len(tags) == 1 and (is_its_own or tags[0] in _PLAIN or ours["tag"].is_in(_PLAIN).all()):
            is_run = pl.lit(True)
            if not is_its_own:
                is_run = pl.col("tag") == _tag_of_run(source, name, theirs, ours)
            before, _, after = tags[0].partition("\t")
            # Cells of other tags can still turn up further down, if runs were joined end to end.
            ours = ours.filter(is_run | (pl.col("tag") != tags[0]))
            forms = [
                barcode,
                pl.when(is_run).then(before + pl.col("bases") + after).otherwise(barcode),
            ]
        spelled = pl.concat(ours.select("cell", "number", barcode=form) for form in forms)
        spelled = spelled.unique("barcode", keep="first", maintain_order=True).drop_nulls("number")
        return cls(spelled["barcode"], np.append(spelled["number"], -1), spelled["cell"].to_numpy())

    def rows(self, barcodes: pl.Series) -> Ints:
        known = self.names.to_frame("barcode").with_row_index("row")
        found = barcodes.to_frame("barcode").join(known, "barcode", "left", maintain_order="left")
        return found["row"].cast(pl.Int64).fill_null(-1).to_numpy()

    def not_in(self, source: object, example: str | None) -> EpipError:
        if example is None:
            return input_error(source, "its reads have no cell barcodes", "Leave out `groups`")
        theirs = shorten(next(iter(self.names), None))
        problem = f"none of its barcodes, such as {shorten(example)}, is in the groups"
        return input_error(source, problem, f"Spell them alike; the groups have {theirs}")


def _split(cells: pl.DataFrame, name: str) -> pl.DataFrame:
    """With `bases` and `tag`, in which a tab stands for the bases."""
    barcode = pl.col("barcode")
    plain = barcode.str.extract(rf"^(?:{pl.escape_regex(name)}[_#:])?(.+?)(?:-1)?$")
    bases = pl.coalesce(
        barcode.str.extract_all(_BASES).list.last(), barcode.str.extract(_AT_THE_END), plain
    )
    cells = cells.with_columns(bases=bases)
    around = barcode.str.split(pl.col("bases")).list.join("\t")
    return cells.with_columns(tag=around)


def _tag_of_run(source: object, name: str, theirs: pl.DataFrame, ours: pl.DataFrame) -> str:
    """The tag that names the file, or else the one whose cells have far more of its reads."""
    tags = ours["tag"].unique()
    named = tags.filter(
        tags.str.contains(
            rf"^({pl.escape_regex(name)}[_#:-]\t.*|\t.*[_#:-]{pl.escape_regex(name)})$"
        )
    )
    if len(named) == 1 and not name.isdigit():
        return str(named[0])
    if len(tags) == 1 and tags[0] in _PLAIN:
        return str(tags[0])
    reads = pl.col("reads").fill_null(0)
    ranked = (
        ours.join(theirs.select("bases", "reads"), on="bases", how="left")
        .group_by("tag")
        .agg(pl.first("barcode"), each=reads.mean(), total=reads.sum())
        .sort("each", "tag", descending=[True, False])
    )
    best, total = ranked.row(0, named=True), int(theirs["reads"].sum())
    # Another run's cells meet a few of this one's by chance.
    is_here = 2 * best["each"] * len(theirs) >= total or best["total"] >= _LEAST_SHARE * total
    if is_here and (len(ranked) == 1 or best["each"] >= _LEAD * ranked["each"][1]):
        return str(best["tag"])
    examples = some(ranked["barcode"].to_list(), 2)
    problem = (
        f"the groups name their cells by run ({examples}), and no one run is clearly this file's"
    )
    raise input_error(source, problem, NEEDS_FILE)
