"""The public benchmarks as labelled pairs. Features come from peaks; the lists give only labels."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

from epip.dataset.dataset import Dataset
from epip.genome.lift import lift
from epip.intervals.overlaps import overlaps_any
from epip.io.formats.chain import read_chain
from epip.io.formats.expression import read_expression
from epip.io.formats.peaks import read_regions
from epip.io.source import Source
from epip.labels.labelled import LabelledPairs, labelled_blocks
from epip.labels.labelling import Labelling
from epip.labels.thinning import ALL_IN_REASON, Quota, thin
from epip.methods.paper.method import PaperMethod
from epip.pairs import MAX_DISTANCE, NearbyPairs
from epip.progress import Journal
from epip.samples import elements
from epip.samples.loaded import LoadedSample

LOOP_LINES = ("GM12878", "HUVEC", "HeLa", "IMR90", "K562", "NHEK")
BENGI_LINES = ("GM12878", "HeLa", "IMR90", "K562", "NHEK")
MATRIX_LINES = ("GM12878", "IMR90", "K562", "NHEK")
MATRIX_CHROMOSOMES = ("chr20", "chr21", "chr22")
# TransEPI's folds, which serve every benchmark here.
FOLDS = tuple(
    tuple(f"chr{name}" for name in fold.split())
    for fold in ("1 10 15 21", "3 4 7 19 X", "2 9 13 17 22", "12 14 16 18 20", "5 6 8 11")
)


def folder() -> Path:
    if "EPIP_DATA" not in os.environ:
        raise SystemExit("Set EPIP_DATA to the data folder; docs/accuracy.md says how to get it.")
    return Path(os.environ["EPIP_DATA"])


@cache
def dataset(genes: str = "gencode") -> Dataset:
    inputs = {
        "genes": folder() / f"genes/genes_hg19_{genes}.bed.gz",
        "samples": folder() / "samples.tsv",
        "ctcf_motifs": folder() / "ctcf/motifs_hg19.bed.gz",
        "threads": 1,
    }
    return Dataset.open(None, inputs)


@cache
def sample(line: str, genes: str = "gencode") -> LoadedSample:
    if genes != "gencode":
        return replace(sample(line), reference=dataset(genes).reference)
    return dataset().load(next(s for s in dataset().samples if s.name == line), quiet=True)


@cache
def fantom() -> pl.DataFrame:
    enhancers = read_regions(Source.of(folder() / "enhancers/fantom5_permissive.bed.gz"))
    return elements.distinct_enhancers(enhancers, Journal("FANTOM5", quiet=True))


def _labelled(
    found: LoadedSample,
    enhancers: pl.DataFrame,
    promoters: pl.DataFrame,
    rule: str,
    quota: Quota,
    distances: tuple[int, int] = (0, MAX_DISTANCE),
) -> LabelledPairs:
    pairs = NearbyPairs.of(enhancers, promoters, found.reference.promoters, distances)
    labeller = Labelling(rule, {}).labeller(dataset(), found)
    return LabelledPairs(found, thin(labelled_blocks(pairs, labeller), quota, 0, found.name), rule)


def own_peak_loops(line: str, quota: Quota) -> LabelledPairs:
    """What `epip predict` scores by default: the line's own peaks against every gene."""
    found = sample(line)
    enhancers = elements.own_enhancers(found)
    return _labelled(found, enhancers, found.reference.promoters, "loops", quota)


def active_fantom_loops(line: str) -> LabelledPairs:
    """The paper's candidate pairs, labelled by the line's loops."""
    found = sample(line)
    enhancers = elements.active_enhancers(fantom(), found)
    promoters = elements.active_promoters(found)
    distances = (PaperMethod.pair_rule.min_distance, MAX_DISTANCE)
    return _labelled(found, enhancers, promoters, "loops", ALL_IN_REASON, distances)


def fantom_enriched(line: str, quota: Quota = ALL_IN_REASON) -> LabelledPairs:
    """Every FANTOM enhancer with every gene, so that all lines have the same pairs."""
    found = sample(line)
    enhancers = fantom().filter(pl.col("chrom").is_in(MATRIX_CHROMOSOMES))
    return _labelled(found, enhancers, found.reference.promoters, "enriched", quota)


def bengi(line: str, assay: str = "HiC") -> LabelledPairs:
    path = folder() / f"benchmarks/bengi/{line}.{assay}-Benchmark.v3.tsv.gz"
    rows = pl.read_csv(path, separator="\t", has_header=False)
    promoter = pl.nth(9)
    table = rows.select(
        label=pl.nth(0),
        chrom=pl.nth(2),
        start=pl.nth(3),
        end=pl.nth(4),
        tss=promoter.str.extract(r":(\d+)-").cast(pl.Int64),
        strand=promoter.str.tail(1),
    )
    return LabelledPairs.listed(sample(line), table, "BENGI")


@cache
def crispr_table() -> pl.DataFrame:
    """On hg19, with each TSS taken from RefSeq by symbol, as the published figures do."""
    name = "benchmarks/crispr/EPCrisprBenchmark_combined_data.training_K562.GRCh38.tsv.gz"
    rows = pl.read_csv(folder() / name, separator="\t", infer_schema=False).select(
        "chrom",
        start=pl.col("chromStart").cast(pl.Int64),
        end=pl.col("chromEnd").cast(pl.Int64),
        gene="measuredGeneSymbol",
        label=(pl.col("Regulated") == "TRUE").cast(pl.Int8),
    )
    chain = read_chain(Source.of(folder() / "chains/hg38ToHg19.over.chain.gz"))
    lifted = lift(rows, chain, min_match=0.95)
    genes = dataset("refseq").reference.genes.select("chrom", "gene", "tss", "strand")
    return lifted.hstack(rows.select("gene", "label")[lifted["row"]]).join(
        genes.unique(["chrom", "gene"], keep="first"), on=["chrom", "gene"], maintain_order="left"
    )


def crispr(genes: str = "refseq") -> LabelledPairs:
    return LabelledPairs.listed(sample("K562", genes), crispr_table(), "CRISPR")


def presumed_negatives(silent: int, closed: int) -> LabelledPairs:
    """K562 pairs that cannot be regulating: the gene has no RNA, or the site no mark of activity.

    Screens test only open sites and expressed genes, so on their own they would teach the model to
    link every silent gene to its nearest peak.
    """
    found = sample("K562")
    promoters = found.reference.promoters
    levels = read_expression(Source.of(folder() / "expression/K562.ENCFF934YBO.TPM.txt.gz"))
    no_rna = levels.group_by("gene").agg(pl.max("level")).filter(level=0)["gene"]
    own, others = (elements.own_enhancers(sample(line)) for line in ("K562", "GM12878"))
    marks = pl.concat(found.tracks[assay] for assay in ("DNase", "H3K27ac", "H3K4me1"))
    shut = others.filter(
        ~overlaps_any(others, marks.with_columns(pl.col("start") - 500, pl.col("end") + 500))
    )

    def near_pairs(enhancers: pl.DataFrame, genes: pl.DataFrame, count: int) -> pl.DataFrame:
        pairs = NearbyPairs.of(enhancers, genes, promoters, (0, 99_000))
        rows = pl.concat(block.rows() for block in pairs.blocks()).sample(
            fraction=1, shuffle=True, seed=0
        )
        # As many under 10 kb as over, because the near pairs are those that would be called.
        return rows.filter(pl.int_range(pl.len()).over(pl.col("distance") < 10_000) < count // 2)

    rows = pl.concat(
        [
            near_pairs(own, promoters.filter(pl.col("gene").is_in(no_rna.implode())), silent),
            near_pairs(
                shut,
                elements.active_promoters(found),
                closed,
            ),
        ]
    )
    return LabelledPairs(found, rows.with_columns(label=pl.lit(0, pl.Int8), weight=1.0), "presumed")
