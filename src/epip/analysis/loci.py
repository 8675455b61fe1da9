"""Score a gene or a region in each sample, ready to be drawn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from epip.analysis.comparing.comparable import common_assays
from epip.analysis.comparing.conditions import Condition
from epip.analysis.comparing.experiment import Experiment
from epip.dataset.candidates import (
    candidate_enhancers,
    pairs_in_reach,
)
from epip.dataset.dataset import Dataset
from epip.errors import EpipError, unknown
from epip.genome.locus import Region, find_gene, parse_region
from epip.io.formats.exons import with_exons
from epip.io.formats.peaks import whole_peaks
from epip.io.formats.variants import Variants
from epip.methods.links import links_table
from epip.methods.model import Model
from epip.methods.registry import method_named, scorer_for
from epip.pairs import Pairs
from epip.plotting.locus import FAINTEST, Locus, SamplePanel, Track
from epip.progress import Journal
from epip.samples.loaded import LoadedSample

MAX_SAMPLES = 12
MAX_WIDTH = 10_000_000
_LEAST_MARGIN = 20_000
_SHOWN_FIRST = ("ATAC", "DNase", "H3K27ac", "CTCF")
_MOST_TRACKS = 3
_STRONG_PEAK = 0.95


def check_locus(dataset: Dataset, text: str) -> None:
    if (region := parse_region(text)) is None:
        find_gene(dataset.reference.genes, text)
    elif region.chrom not in dataset.reference.promoters_by_chromosome:
        raise unknown("chromosome", region.chrom, dataset.reference.promoters_by_chromosome)
    elif region.end - region.start > MAX_WIDTH:
        raise EpipError(f"{region} is too wide to draw. Give at most {MAX_WIDTH:,} bp.")


class LocusScorer:
    """Scores a locus in each condition. Several are scored on the assays they share."""

    def __init__(
        self,
        dataset: Dataset,
        model: Model,
        conditions: Sequence[Condition],
        score: str | None = None,
    ) -> None:
        self._dataset, self._rule = dataset, method_named(model.method).pair_rule
        self._score = model.main_score(score)
        self._samples = samples = [condition.pooled for condition in conditions]
        self._experiment = None
        if len(samples) > 1 and common_assays(samples):
            self._experiment = Experiment.of(conditions, Journal("plot"))
            self._samples = self._experiment.alike
        quiet = Journal("plot", quiet=True)
        self._enhancers = [candidate_enhancers(dataset, replace(e, journal=quiet)) for e in samples]
        self._scorers = [scorer_for(model, sample) for sample in self._samples]

    def locus(self, text: str, variants: Variants | None = None) -> tuple[Locus, pl.DataFrame]:
        reference, score = self._dataset.reference, self._score
        region, focus = parse_region(text), None
        if region is None:
            promoters = find_gene(reference.promoters, text)
            promoters = promoters.filter(chrom=promoters["chrom"][0])
            focus, tss = promoters["gene"][0], promoters["tss"].to_numpy()
            reach = Region(promoters["chrom"][0], int(tss.min()), int(tss.max()) + 1).widened(
                self._dataset.inputs.max_distance
            )
        else:
            promoters, reach = (
                region.overlapping(reference.promoters.filter(self._dataset.chosen_genes)),
                region,
            )
        # Samples on common assays all read alike, so the first speaks for them.
        for scorer in self._scorers[: 1 if self._experiment else None]:
            scorer.announce({reach.chrom})
        links = [self._links(index, reach, promoters) for index in range(len(self._samples))]
        every = pl.concat(links)
        called = every.filter(f"{score}_call")
        region = region or _around(promoters, called)
        panels = [
            SamplePanel(
                sample.name,
                region.overlapping(own).select(
                    "start",
                    "end",
                    "tss",
                    score=score,
                    call=f"{score}_call",
                    specific=self._is_higher(region.overlapping(own), index),
                ),
                {
                    a: replace(t, peaks=region.overlapping(t.peaks))
                    for a, t in shown_tracks(sample).items()
                },
            )
            for index, (sample, own) in enumerate(zip(self._samples, links, strict=True))
        ]
        genes = with_exons(
            region.overlapping(reference.genes), self._dataset.file("genes")
        ).with_columns(
            is_focus=pl.col("gene").eq_missing(focus),
            is_linked=pl.col("gene_id").is_in(called["gene_id"].implode()),
        )
        pins = None if variants is None else region.overlapping(variants.rows)
        has_pips = variants is not None and variants.has_pips
        drawing = Locus(region, score, panels, genes, focus, pins, has_pips)
        return drawing, region.overlapping(every).drop("_name")

    def _is_higher(self, links: pl.DataFrame, index: int) -> pl.Series:
        if self._experiment is None:
            return pl.repeat(False, len(links), eager=True)
        return pl.Series(self._experiment.changes(links).higher[:, index])

    def _links(self, index: int, reach: Region, promoters: pl.DataFrame) -> pl.DataFrame:
        scorer, name = self._scorers[index], self._samples[index].name
        pairs = pairs_in_reach(
            self._dataset, reach.overlapping(self._enhancers[index]), promoters, self._rule
        )
        links = pl.concat(
            links_table(scorer, block, name) for block in (Pairs.none(), *pairs.blocks())
        )
        return links.filter(
            pl.col(self._score) >= FAINTEST * scorer.thresholds(reach.chrom)[self._score],
            pl.col("class") != "self-promoter",
        )


def _around(promoters: pl.DataFrame, links: pl.DataFrame) -> Region:
    places = np.concatenate([promoters["tss"], links["start"], links["end"]])
    region = Region(promoters["chrom"][0], int(places.min()), int(places.max()) + 1)
    return region.widened(max((region.end - region.start) // 5, _LEAST_MARGIN))


def shown_tracks(sample: LoadedSample) -> dict[str, Track]:
    assays = [a for a in dict.fromkeys([*_SHOWN_FIRST, *sample.tracks]) if a in sample.tracks]
    shown = {}
    for assay in assays[:_MOST_TRACKS]:
        peaks = whole_peaks(sample.tracks[assay]).with_columns(pl.col("signal").clip(0))
        shown[assay] = Track(peaks, max(float(np.quantile(peaks["signal"], _STRONG_PEAK)), 1e-9))
    return shown
