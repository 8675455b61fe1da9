"""The sheet of other species: their genes, and where enhancers lie in them."""

from dataclasses import dataclass

import polars as pl

from epip.errors import input_error, unknown
from epip.intervals.chromosomes import canonical_names
from epip.io.formats.annotations import read_named_regions
from epip.io.formats.chain import read_chain
from epip.io.source import Source
from epip.io.tables.cells import numbers
from epip.io.tables.layout import Column
from epip.io.tables.table import read_table

WEIGHTS = {"chimp": 0.02, "mouse": 0.46, "chicken": 1.10, "frog": 1.43, "zebrafish": 1.83}
_PLACE_IN_NAME = r"^(?<from_chrom>.+)[_:](?<from_start>\d{1,10})[_-](?<from_end>\d{1,10})$"


@dataclass(frozen=True)
class Species:
    weight: float
    genes: pl.DataFrame
    """`symbol chrom gene_start gene_end`, symbols in upper case."""
    chain: pl.DataFrame | None
    lifted: pl.DataFrame | None
    """`chrom start end from_chrom from_start from_end`, if there is no chain."""
    sources: tuple[Source, ...]


def read_synteny(sheet: Source) -> tuple[Species, ...]:
    """A sheet of `species genes` and either `chain` or `lifted`; `weight` for other species."""
    table = read_table(sheet, (Column("species"), Column("genes")))
    absent = table.width
    chains, lifts = (table.cells(table.find(name) or absent) for name in ("chain", "lifted"))
    weights = numbers(table, table.find("weight") or absent, required=False)
    names = table.text("species").str.to_lowercase()
    table.refuse(
        chains.is_null() == lifts.is_null(), "needs one of chain and lifted", "Fill in one"
    )
    table.refuse(~names.is_first_distinct(), "{} is listed twice", "Remove one row", names)
    species = []
    for name, genes, chain, lifted, weight in zip(
        names, table.text("genes"), chains, lifts, weights, strict=True
    ):
        if weight is None and name not in WEIGHTS:
            raise unknown("species (give it a 'weight')", name, WEIGHTS)
        gene_file, alignment = sheet.beside(genes), sheet.beside(chain or lifted)
        species.append(
            Species(
                WEIGHTS[name] if weight is None else weight,
                read_named_regions(gene_file).select(
                    "chrom",
                    symbol=pl.col("name").str.to_uppercase(),
                    gene_start="start",
                    gene_end="end",
                ),
                read_chain(alignment) if chain else None,
                None if chain else _read_lifted(alignment),
                (gene_file, alignment),
            )
        )
    return tuple(species)


def _read_lifted(source: Source) -> pl.DataFrame:
    regions = read_named_regions(source)
    origins = regions["name"].str.extract_groups(_PLACE_IN_NAME).struct.unnest()
    if origins["from_chrom"].has_nulls():
        remedy = "Name each lifted enhancer by where it came from, as in chr1_858256_858648"
        raise input_error(source, "a name in column 4 is not a position", remedy)
    return regions.drop("name").with_columns(
        from_chrom=canonical_names(origins["from_chrom"]),
        from_start=origins["from_start"].cast(pl.Int64),
        from_end=origins["from_end"].cast(pl.Int64),
    )
