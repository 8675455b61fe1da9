"""How well each gene's `change` follows its RNA, beside plain sums of signal near its TSS."""

from itertools import combinations

import numpy as np
import polars as pl

import epip
from benchmarks import data
from benchmarks.conditions import experiments
from benchmarks.pages import publish
from epip.genome.built_in import built_in_genes
from epip.intervals.overlaps import overlapping_rows
from epip.io.formats.peaks import whole_peaks

BLOOD = {"Ery": "Erythroblasts", "B": "B cells", "Mono": "Monocytes"}
LOCI = ("HBB", "HBG1", "HBA1", "GATA1", "CD19", "PAX5")
_WINDOWS = (1_000, 50_000)


def window_change(genes, first, second, reach):
    """Each side's share of all signal that lies within `reach` of the TSS."""
    near = genes.select("chrom", start=pl.col("tss") - reach, end=pl.col("tss") + reach)
    sums = []
    for peaks in (first, second):
        gene, peak = overlapping_rows(near, peaks)
        sums.append(np.bincount(gene, peaks["signal"].to_numpy()[peak], len(genes)))
        sums[-1] /= peaks["signal"].sum()
    least = 0.1 * np.mean(sums)
    return np.log2((sums[0] + least) / (sums[1] + least))


def row(name, changes, rna, assembly, *sides):
    """A tested gene without an enhancer in reach counts as unchanged."""
    genes = built_in_genes(assembly).filter(gene_type="protein_coding")
    genes = genes.with_columns(
        **{f"window{reach}": window_change(genes, *sides, reach) for reach in _WINDOWS}
    )
    table = (
        genes.join(changes.select("gene_id", "change"), on="gene_id", how="left")
        .with_columns(pl.col("change").fill_null(0), pl.col("gene_id").str.replace(r"\..*", ""))
        .join(rna, on=rna.columns[0])
    )
    fresh = table.filter(pl.col("chrom").is_in(experiments.NEVER_USED_TO_CHOOSE))

    def rho(rows, column):
        return f"{rows.select(pl.corr(column, 'rna', method='spearman')).item():.3f}"

    figures = (rho(table, column) for column in (*(f"window{r}" for r in _WINDOWS), "change"))
    return name, f"{len(table):,}", *figures, rho(fresh, "window50000"), rho(fresh, "change")


def thp1():
    changes = epip.compare(samples=experiments.thp1(), per_gene=True).filter(sample="PMA")
    results, counts = (
        pl.read_csv(data.folder() / path, separator="\t", null_values="NA")
        for path in (experiments.THP1_RNA, experiments.THP1)
    )
    rna = results.select(pl.col("gene_id").str.replace(r"\..*", ""), rna="log2FoldChange")
    sides = (counts.with_columns(signal=pl.sum_horizontal(f"^{s}_.$")) for s in ("PMA", "NON"))
    return row("THP-1, PMA against untreated", changes, rna.drop_nulls(), "hg38", *sides)


def blood(first, second):
    sheet = experiments.files("ATAC", **{name: [data.BLOOD[name]] for name in (first, second)})
    changes = epip.compare(samples=sheet, per_gene=True)
    if (first, second) == ("Ery", "B"):
        cells = {
            (gene, side): (change, f"{links} ({gained})")
            for gene, side, change, links, gained in changes.select(
                "gene", "sample", "change", "links", "gained"
            ).rows()
        }
        rows = [
            (f"*{g}*", f"{cells[g, 'Ery'][0]:+.1f}", cells[g, "Ery"][1], cells[g, "B"][1])
            for g in LOCI
        ]
        header = (
            "Gene",
            "`change` in erythroblasts",
            "Their links (specific)",
            "B cells' links (specific)",
        )
        publish(experiments.PAGE, "loci", header, rows)
    counts = pl.read_csv(data.folder() / "blood/RNA_counts_16_populations.tsv.gz", separator="\t")
    ours, theirs = (1e6 * pl.col(name) / pl.sum(name) for name in (first, second))
    ratio = pl.when(pl.max_horizontal(ours, theirs) >= 1).then((ours + 1) / (theirs + 1))
    rna = counts.select(gene="Genes", rna=ratio).drop_nulls()
    sides = (whole_peaks(data.peaks(data.BLOOD[name])) for name in (first, second))
    title = f"{BLOOD[first]} against {BLOOD[second].replace('Mono', 'mono')}"
    return row(title, changes.filter(sample=first), rna, "hg19", *sides)


def main():
    rows = [thp1(), *(blood(*pair) for pair in combinations(BLOOD, 2))]
    header = ("Spearman with RNA", "Genes", "Promoter", "Within 50 kb", "`change`")
    fresh = ("Even chromosomes: within 50 kb", "`change`")
    publish(experiments.PAGE, "rna", (*header, *fresh), rows)
