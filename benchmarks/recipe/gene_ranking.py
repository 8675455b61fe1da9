"""The weights by which `epip variants` ranks genes, from eQTLs and curated assignments."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from scipy.optimize import minimize

import epip
from benchmarks import data
from benchmarks.work import ROOT, WORKERS
from epip.analysis.variants.assembly import checked_variants
from epip.analysis.variants.genes import TERMS
from epip.analysis.variants.study import study_variants
from epip.intervals.overlaps import overlaps_any
from epip.io.output.atomic import write_json
from epip.progress import Journal

EQTLS, ASSIGNMENTS = TASKS = ("Distal LCL eQTLs", "Open Targets' assignments")
FROM_THE_SAMPLE = ("the link's score",)
_DISTAL = 2_500
_LCL = 5
_CODING = r"(?i)missense|nonsense|frameshift|(?<!non-)(?<!non)coding|stop.gain|\bp\.[A-Z]"
_RIDGE = 1e-3
# A free fit gives about 1, as few of these variants are causal. On the chromosomes of `CHOSEN_ON`,
# 3 picked as many genes right, and more among the variants that have a link.
_LINK_WEIGHT = 3.0
CHOSEN_ON = data.FOLDS[0] + data.FOLDS[2]


@cache
def _dataset(task):
    if task == EQTLS:
        return epip.Dataset(tracks={"ATAC": data.folder() / data.GM12878_ATAC}, threads=1)
    # The traits' own tissues are not in the data, so four blood cell types stand for them all.
    paths = [str(data.folder() / path) for path in data.BLOOD.values()]
    sheet = pl.DataFrame({"sample": list(data.BLOOD), "assay": "ATAC", "path": paths})
    return epip.Dataset(samples=sheet, threads=1)


def _eqtls():
    path = data.folder() / "variants/eQTLCatalogue_leads.hg38.txt.gz"
    table = pl.read_csv(path, separator="\t", has_header=False, skip_rows=1, infer_schema=False)
    names = table.filter(pl.nth(_LCL).cast(pl.Float64) != 0).to_series()
    return names.str.extract_groups(r"^(?<true>\S+) (?<chrom>[^_]+)_(?<pos>\d+)").struct.unnest()


def _assignments():
    path = data.folder() / "variants/opentargets_gold_standards.tsv.gz"
    table = pl.read_csv(path, separator="\t", infer_schema=False, quote_char=None)
    evidence = table["gold_standard_info.evidence.description"].fill_null("").to_pandas()
    return table.filter(
        pl.col("gold_standard_info.highest_confidence") != "Low",
        ~evidence.str.contains(_CODING).to_numpy(),
    ).select(
        true="gold_standard_info.gene_id",
        chrom="chr" + pl.col("sentinel_variant.locus_GRCh37.chromosome"),
        pos="sentinel_variant.locus_GRCh37.position",
    )


def truth(task):
    """`chrom pos true`: each variant once, with the ids of its protein-coding genes."""
    genes = _dataset(task).reference.genes.filter(_dataset(task).chosen_genes)
    rows = (_eqtls() if task == EQTLS else _assignments()).drop_nulls().cast({"pos": pl.Int64})
    known = genes.select("chrom", true=pl.col("gene_id").str.replace(r"\..*", ""))
    rows = rows.join(known, on=["chrom", "true"], how="semi")
    if task == EQTLS:
        starts = genes.select("chrom", start=pl.col("tss") - _DISTAL, end=pl.col("tss") + _DISTAL)
        rows = rows.filter(
            ~overlaps_any(rows.with_columns(start=pl.col("pos") - 1, end="pos"), starts)
        )
    return rows.group_by("chrom", "pos").agg("true").sort("chrom", "pos")


def candidates(task, models, folds):
    """Each variant's genes with `is_true`. Each fold's links are scored by its own model."""
    dataset, known = _dataset(task), truth(task).with_row_index("id")

    def of_fold(model, fold):
        own = known.filter(pl.col("chrom").is_in(fold))
        found = checked_variants(
            dataset.also_reading("variants", own.drop("true")), Journal("", quiet=True)
        )
        samples = (dataset.load(sample, quiet=True) for sample in dataset.samples)
        table = study_variants(dataset, model, samples, found).candidates()
        gene_id = pl.col("gene_id").str.replace(r"\..*", "")
        return table.with_columns(
            is_true=gene_id.is_in(own["true"].gather(table["number"])),
            number=own["id"].gather(table["number"]),
        )

    return pl.concat(WORKERS.map(of_fold, models, folds))


def fit(tables, without=()):
    """A conditional logit, in which each table weighs the same."""
    names, parts = [name for name in TERMS if name not in without], []
    for table in tables:
        table = table.filter(pl.col("is_true").any().over("number"))
        terms = table.select(**{name: TERMS[name] for name in names}).to_numpy()
        parts.append(
            (terms, table["number"].rank("dense").to_numpy() - 1, table["is_true"].to_numpy())
        )

    def loss(weights):
        total, slope = _RIDGE * weights @ weights, 2 * _RIDGE * weights
        for terms, variant, is_true in parts:
            odds = np.exp(terms @ weights)
            everyone, right = np.bincount(variant, odds), np.bincount(variant, odds * is_true)
            total += np.mean(np.log(everyone / right))
            slope += (
                (odds / everyone[variant] - odds * is_true / right[variant]) @ terms / len(right)
            )
        return total, slope

    bounds = [(_LINK_WEIGHT,) * 2 if name in FROM_THE_SAMPLE else (None, None) for name in names]
    weights = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds).x
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def main():
    """Fit on every chromosome, with the shipped model's links."""
    model, everywhere = epip.load_model(), sum(data.FOLDS, ())
    model = replace(model, targets={"regulation": model.targets["regulation"]})
    weights = fit([candidates(task, [model], [everywhere]) for task in TASKS])
    write_json(ROOT / "src/epip/analysis/variants/weights.json", weights)


if __name__ == "__main__":
    main()
