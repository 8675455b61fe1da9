"""The tables, genes and peaks that the page's scripts work on, as lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from epip.analysis.loci import MAX_SAMPLES, shown_tracks
from epip.analysis.reporting.columns import MEANINGS, OF_THE_USER, SCORES
from epip.analysis.reporting.links import PageLinks
from epip.analysis.variants.study import Study
from epip.dataset.dataset import Dataset
from epip.intervals.overlaps import by_chromosome
from epip.io.formats.exons import with_exons
from epip.plotting.figures import colour
from epip.plotting.locus import Track

_GENE_COLUMNS = ("chrom", "start", "end", "tss", "strand", "gene", "gene_id", "exons", "is_scored")
_VARIANT_COLUMNS = ("variant", "chrom", "position", "pip")


@dataclass(frozen=True)
class PageTable:
    id: str
    title: str
    noun: str
    rows: pl.DataFrame
    own_meanings: Mapping[str, str] = field(default_factory=dict)

    @property
    def meanings(self) -> dict[str, str]:
        known = {**MEANINGS[self.id], **self.own_meanings}
        return {name: known.get(name, OF_THE_USER) for name in self.rows.columns}

    def packed(self) -> dict[str, Any]:
        columns = [
            {
                "name": column.name,
                "meaning": meaning,
                "is_number": column.dtype.is_numeric(),
                "is_whole": column.dtype.is_integer(),
                **_cells(column),
            }
            for column, meaning in zip(self.rows, self.meanings.values(), strict=True)
        ]
        return {"id": self.id, "noun": self.noun, "columns": columns}


def page_tables(links: PageLinks, study: Study | None) -> list[PageTable]:
    scores = {
        column: f"In {sample.name}, the chance that {SCORES[links.score]}."
        for column, sample in zip(links.columns, links.samples, strict=True)
    }
    first = ["gene", *scores, *(["status"] if links.comparison else []), "distance", "class"]
    rows = links.table[[*first, *(name for name in links.table.columns if name not in first)]]
    tables = [PageTable("links", "Links", "link", rows, scores)]
    if links.comparison:
        genes = links.comparison.genes
        tables.append(
            PageTable(
                "genes",
                "Each gene's change",
                "row",
                genes.select("gene", "sample", "change", pl.exclude("gene", "sample", "change")),
            )
        )
    if study:
        hits = study.links().drop("_name")
        tables += [
            PageTable("enrichment", "Enrichment", "sample", study.samples),
            PageTable("sets", "The genes of each credible set", "row", study.genes()),
            PageTable("variants", "Each variant's links", "row", hits),
        ]
    return tables


def page_data(
    dataset: Dataset,
    links: PageLinks,
    tables: Sequence[PageTable],
    study: Study | None,
    loci: Sequence[str],
) -> dict[str, Any]:
    packed = [table.packed() for table in tables]
    names, arcs = tables[0].rows.columns, []
    for at, column in enumerate(links.columns):
        called, specific = (
            flags[:, at].astype(int).tolist() for flags in (links.called, links.specific)
        )
        packed[0]["columns"][names.index(column)]["called"] = called
        arcs.append({"scores": names.index(column), "specific": specific})
    genes = dataset.reference.genes.with_columns(is_scored=dataset.chosen_genes)
    covered = links.enhancers.group_by("chrom").agg(pl.min("start"), pl.max("end")).sort("chrom")
    variants = pl.DataFrame(schema=dict.fromkeys(_VARIANT_COLUMNS, pl.Null))
    if study:
        placed = study.variants.rows.drop_nulls("chrom").with_columns(position=pl.col("start") + 1)
        variants = placed.select(_VARIANT_COLUMNS)
    return {
        "samples": [sample.name for sample in links.samples],
        "colours": list(map(colour, range(len(links.samples)))),
        "score": links.score,
        "tables": packed,
        "arcs": arcs,
        "tracks": [
            [_packed_track(*track) for track in shown_tracks(sample).items() if at < MAX_SAMPLES]
            for at, sample in enumerate(links.samples)
        ],
        "genes": with_exons(genes, dataset.file("genes"))
        .select(_GENE_COLUMNS)
        .to_dict(as_series=False),
        "variants": variants.to_dict(as_series=False),
        "has_pips": study is not None and study.variants.has_pips,
        "covered": [(chrom, span) for chrom, *span in covered.iter_rows()],
        "reach": dataset.inputs.max_distance,
        "loci": list(loci),
    }


def _packed_track(assay: str, track: Track) -> dict[str, Any]:
    """Steps between starts, and three digits of signal, keep the page small."""
    peaks = [
        (
            chrom,
            {
                "step": np.diff(rows["start"], prepend=0).tolist(),
                "width": (rows["end"] - rows["start"]).to_list(),
                "signal": rows["signal"].cast(pl.Float64).round_sig_figs(3).to_list(),
            },
        )
        for chrom, rows in by_chromosome(track.peaks).items()
    ]
    return {"assay": assay, "strong": track.strong, "peaks": peaks}


def _cells(column: pl.Series) -> dict[str, list[Any]]:
    """Numbers have the digits that a TSV would. Text goes as its distinct `words`, numbered."""
    cells = column.alias("cells")
    if cells.dtype.is_float():
        cells = cells.cast(pl.String).cast(pl.Float64)
        return {"cells": cells.set(~cells.is_finite().fill_null(False), None).to_list()}
    if cells.dtype.is_integer() or cells.dtype == pl.Boolean:
        return {"cells": cells.to_list()}
    words = cells.cast(pl.String).drop_nulls().unique(maintain_order=True)
    numbers = cells.cast(pl.String).cast(pl.Enum(words)).to_physical()
    return {"words": words.to_list(), "cells": numbers.to_list()}
