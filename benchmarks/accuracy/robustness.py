"""The shipped model's calls before and after a change that is not biology."""

import numpy as np
import polars as pl

import epip
from benchmarks import data
from benchmarks.accuracy.scoring import PAGE
from benchmarks.pages import publish
from epip.genome.built_in import built_in_genes
from epip.intervals.overlaps import overlaps_any
from epip.io.formats.peaks import whole_peaks

_SCAFFOLD = 500_000
_LINK = ["chrom", "start", "gene"]
_GENE_COLUMNS = ("chrom", "start", "end", "name", "strand", "gene_id", "gene_type")


def dnase(line):
    return whole_peaks(data.sample(line).tracks["DNase"])


def row(name, before, after, score="regulation"):
    first, second = (links.filter(f"{score}_call") for links in (before, after))
    both = len(first.join(second, on=_LINK, how="semi"))
    return name, f"`{score}`", f"{len(first):,}", f"{len(second):,}", f"{both / len(first):.0%}"


def on_scaffolds(table):
    """Each stretch of 500 kb as a contig of its own; a gene goes with its TSS."""
    number = (pl.col("tss") if "tss" in table else pl.col("start")) // _SCAFFOLD
    moved = (pl.col("start", "end") - number * _SCAFFOLD).clip(0)
    return table.with_columns(moved, chrom=pl.format("scaffold_{}", number))


def scaffolds():
    """A scaffold has no built-in motifs or site priors, so chr22 is renamed to have none either."""
    peaks, genes = (t.filter(chrom="chr22") for t in (dnase("K562"), built_in_genes("hg19")))
    whole, cut = (
        epip.predict(tracks={"DNase": place(peaks)}, genes=place(genes).select(_GENE_COLUMNS))
        for place in (lambda table: table.with_columns(chrom=pl.lit("whole")), on_scaffolds)
    )
    offset = pl.col("chrom").str.strip_prefix("scaffold_").cast(pl.Int64) * _SCAFFOLD
    return row(
        "K562 chr22 cut into scaffolds of 500 kb, pairs within one",
        whole.filter(pl.col("start") // _SCAFFOLD == pl.col("tss") // _SCAFFOLD),
        cut.with_columns(pl.col("start") + offset, chrom=pl.lit("whole")),
    )


def loci():
    peaks, chromosome = dnase("K562"), dnase("K562").filter(chrom="chr19")
    before = epip.predict(tracks={"DNase": peaks}, enhancers=chromosome)
    for width in (200_000, 1_000_000):
        starts = range(1_000_000, 19_000_000, 1_500_000)
        parts = [chromosome.filter(pl.col("start").is_between(at, at + width)) for at in starts]
        after = pl.concat(epip.predict(tracks={"DNase": part}, assembly="hg19") for part in parts)
        same = before.join(pl.concat(parts), on=["chrom", "start"], how="semi")
        yield row(f"K562 as twelve files of one locus each, {width // 1000:,} kb", same, after)


def one_line():
    peaks = dnase("GM12878")
    options = {
        "enhancers": peaks.filter(pl.col("chrom").is_in(["chr11", "chr13", "chr19"])),
        "max_distance": 500_000,
    }
    before = epip.predict(tracks={"DNase": peaks}, all_pairs=True, **options)
    pairs = before.select("chrom", "start", "end", "tss", "strand")
    changes = {
        "GM12878 with the peaks of three chromosomes only": {
            "tracks": {"DNase": options["enhancers"]}
        },
        "GM12878 without its weakest 30% of peaks": {
            "tracks": {"DNase": peaks.top_k(round(0.7 * len(peaks)), by="signal")}
        },
        "GM12878 as Hotspot regions, for 150 bp peaks": {
            "tracks": {"DNase": next(data.folder().glob("dnase-panel/GM12878*"))}
        },
        "GM12878 with every GENCODE gene, by `-g`": {
            "genes": data.folder() / "genes/genes_hg19_gencode.bed.gz"
        },
        "GM12878 by `--pairs`, with each TSS one base off": {
            "pairs": pairs.with_columns(pl.col("tss") + 1)
        },
    }
    named = pairs.with_columns(before["gene"])
    for name, change in changes.items():
        yield row(
            name, before, epip.predict(**{"tracks": {"DNase": peaks}, "pairs": named, **change})
        )


def scanned_motifs():
    inputs = {"tracks": {"DNase": dnase("GM12878").filter(chrom="chr20")}}
    scanned = epip.predict(fasta=data.folder() / "sequence/chr20.GRCh37.fa.gz", **inputs)
    return row(
        "GM12878 with `--fasta` for the built-in motifs, chr20",
        epip.predict(**inputs),
        scanned,
        "contact",
    )


def closed_sites():
    """Two lines as a table of clusters, in which a closed site has a small value and not 0."""
    random, lines = np.random.default_rng(0), ("K562", "GM12878")
    k562, gm12878 = (dnase(line).filter(pl.col("chrom").is_in(["chr1", "chr19"])) for line in lines)
    others = gm12878.filter(
        ~overlaps_any(gm12878, k562.with_columns(pl.col("start") - 500, pl.col("end") + 500))
    )
    table = pl.concat(
        [k562.rename({"signal": "K562"}), others.rename({"signal": "GM12878"})], how="diagonal"
    )
    table = table.with_columns(
        pl.col(line).fill_null(pl.Series(random.uniform(0.1, 2, len(table)))) for line in lines
    )
    runs = {
        "In a table of clusters, with background values": epip.predict(samples=table, cells="K562"),
        "Given with `-e`": epip.predict(
            tracks={"DNase": k562}, enhancers=table.select("chrom", "start", "end")
        ),
    }
    rows = []
    for name, links in runs.items():
        calls = len(links.join(others, on=["chrom", "start"], how="semi"))
        rows.append((name, f"{len(others):,}", f"{calls:,}", f"{calls / len(links):.1%}"))
    publish(
        PAGE,
        "closed",
        ("Sites open in GM12878 only", "Sites", "Links in K562", "Share of all links"),
        rows,
    )


def main():
    rows = [*one_line(), scaffolds(), *loci(), scanned_motifs()]
    publish(
        PAGE, "robustness", ("Change", "Score", "Calls before", "Calls after", "Calls kept"), rows
    )
    closed_sites()
