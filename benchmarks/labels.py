"""The public benchmarks as labelled pairs. Features come from peaks; the lists give only labels."""

from functools import cache

import polars as pl

from benchmarks import data
from epip.genome.gene_types import of_types
from epip.genome.lift import lift
from epip.io.formats.genes import read_genes
from epip.labels.labelled import LabelledPairs, labelled_blocks
from epip.labels.labelling import Labelling
from epip.labels.thinning import ALL_IN_REASON, Quota, thin
from epip.methods.paper.method import PaperMethod
from epip.pairs import MAX_DISTANCE, NearbyPairs
from epip.samples import elements
from epip.samples.loaded import LoadedSample


def default_promoters(sample: LoadedSample) -> pl.DataFrame:
    return sample.reference.promoters.filter(of_types(sample.reference.genes))


def nearby(
    sample: LoadedSample,
    enhancers: pl.DataFrame,
    promoters: pl.DataFrame,
    rule: str,
    quota: Quota,
    least_distance: int = 0,
) -> LabelledPairs:
    distances = (least_distance, MAX_DISTANCE)
    pairs = NearbyPairs.of(enhancers, promoters, sample.reference.promoters, distances)
    labeller = Labelling(rule, {}).labeller(data.dataset("gencode"), sample)
    return LabelledPairs(
        sample, thin(labelled_blocks(pairs, labeller), quota, 0, sample.name), rule
    )


def own_peak_loops(sample: LoadedSample, quota: Quota, chromosomes=None) -> LabelledPairs:
    """What `epip predict` scores by default: the sample's own peaks against its genes."""
    enhancers = elements.own_enhancers(sample)
    if chromosomes is not None:
        enhancers = enhancers.filter(pl.col("chrom").is_in(chromosomes))
    return nearby(sample, enhancers, default_promoters(sample), "loops", quota)


def active_fantom_loops(line: str) -> LabelledPairs:
    """The paper's candidate pairs, labelled by the line's loops."""
    sample = data.sample(line, "gencode")
    enhancers = elements.active_enhancers(data.fantom(), sample)
    promoters = elements.active_promoters(sample.reference.promoters, sample)
    least = PaperMethod.pair_rule.min_distance
    return nearby(sample, enhancers, promoters, "loops", ALL_IN_REASON, least)


def fantom_enriched(line: str, quota: Quota = ALL_IN_REASON) -> LabelledPairs:
    """Every FANTOM enhancer with every gene, so that all lines have the same pairs."""
    sample = data.sample(line, "gencode")
    enhancers = data.fantom().filter(pl.col("chrom").is_in(data.MATRIX_CHROMOSOMES))
    return nearby(sample, enhancers, sample.reference.promoters, "enriched", quota)


def bengi(line: str) -> pl.DataFrame:
    path = data.folder() / f"benchmarks/bengi/{line}.HiC-Benchmark.v3.tsv.gz"
    promoter = pl.nth(9)
    return pl.read_csv(path, separator="\t", has_header=False).select(
        label=pl.nth(0),
        chrom=pl.nth(2),
        start=pl.nth(3),
        end=pl.nth(4),
        tss=promoter.str.extract(r":(\d+)-").cast(pl.Int64),
        strand=promoter.str.tail(1),
    )


@cache
def crispr(assembly: str = "hg19") -> pl.DataFrame:
    """With each TSS taken from RefSeq by symbol, as the published figures do, and rE2G's score."""
    folder, key = data.folder() / "benchmarks/crispr", ["chrom", "start", "end", "gene"]
    names = {"chromStart": "start", "chromEnd": "end", "measuredGeneSymbol": "gene"}
    tested, theirs = (
        pl.read_csv(folder / name, separator="\t", infer_schema_length=None).rename(names)
        for name in (
            "EPCrisprBenchmark_combined_data.training_K562.GRCh38.tsv.gz",
            "rE2G_2023_scores.GRCh38.tsv.gz",
        )
    )
    rows = tested.select(*key, label=pl.col("Regulated").cast(pl.Int8)).join(
        theirs.group_by(key).agg(rE2G=pl.max("rE2G_2023")),
        on=key,
        how="left",
        maintain_order="left",
    )
    if assembly == "hg19":
        lifted = lift(rows, data.chain("hg38ToHg19"), min_match=0.95)
        rows = rows[lifted["row"]].with_columns(lifted.drop("row"))
    genes = read_genes(data.source(f"genes/genes_{assembly}_refseq.bed.gz"))
    starts = genes.select("chrom", "gene", "tss", "strand").unique(["chrom", "gene"], keep="first")
    return rows.join(starts, on=["chrom", "gene"], maintain_order="left")
