"""The gene that a variant is given, and the blood cells that traits are enriched in."""

import numpy as np
import polars as pl

import epip
from benchmarks import data
from benchmarks.accuracy.scoring import regulation_models
from benchmarks.pages import publish
from benchmarks.recipe import gene_ranking
from epip.analysis.variants.genes import ranked_genes

PAGE = "variants.md"
_TRAITS = {
    "MCV": "Mean red-cell volume",
    "MONO_COUNT": "Monocyte count",
    "PLT_COUNT": "Platelet count",
}
_CELLS = {"Ery": "Erythroblasts", "Mono": "Monocytes", "Mega": "Megakaryocytes", "B": "B cells"}
_DRAWS = 1_000


def _first(candidates, *order):
    return candidates.sort(*order, "gene_id").unique("number", keep="first")["number", "is_true"]


def _right(candidates, weights):
    """Through the function that makes `hits.genes.tsv`, a fold at a time."""
    ranked = pl.concat(
        ranked_genes(candidates.filter(pl.col("chrom").is_in(fold)), "regulation", own)
        for fold, own in zip(data.FOLDS, weights, strict=True)
    )
    return ranked.filter(rank=1).join(candidates, on=["set", "gene_id"])["number", "is_true"]


def genes():
    models = regulation_models(without_rna_of="GM12878")
    tasks = {name: gene_ranking.candidates(name, models, data.FOLDS) for name in gene_ranking.TASKS}

    def fitted(without=()):
        return [
            gene_ranking.fit(
                [t.filter(~pl.col("chrom").is_in(fold)) for t in tasks.values()], without
            )
            for fold in data.FOLDS
        ]

    weights, positional = fitted(), fitted(gene_ranking.FROM_THE_SAMPLE)
    rows = []
    for name, table in tasks.items():
        linked = table.filter((pl.col("linked_in").list.len() > 0).any().over("number"))
        subsets = {
            name: table,
            f"{name} on the chromosomes not used to choose": table.filter(
                ~pl.col("chrom").is_in(gene_ranking.CHOSEN_ON)
            ),
            f"{name} with a called link": linked,
        }
        for title, own in subsets.items():
            picks = [
                _first(own, "tss_distance"),
                _first(own, "distance", "tss_distance"),
                _right(own, positional),
                _right(own, weights),
            ]
            right = np.array([pick.sort("number")["is_true"] for pick in picks], float)
            chrom = own.unique("number").sort("number")["chrom"].rank("dense").to_numpy() - 1
            gain = right[3] - right[right[:2].mean(axis=1).argmax()]
            low, high = _interval(gain, chrom)
            shares = (f"{share:.1%}" for share in right.mean(axis=1))
            rows.append(
                (
                    title,
                    f"{len(gain):,}",
                    *shares,
                    f"{100 * gain.mean():+.1f} ({low:+.1f} to {high:+.1f})",
                )
            )
    header = (
        "Variants",
        "Count",
        "Nearest TSS",
        "Nearest gene body",
        "epip without its links",
        "epip",
    )
    publish(PAGE, "genes", (*header, "Points over the better nearest"), rows)


def _interval(gain, chrom):
    totals, counts = np.bincount(chrom, gain), np.bincount(chrom)
    drawn = np.random.default_rng(0).integers(0, len(counts), (_DRAWS, len(counts)))
    return 100 * np.quantile(totals[drawn].sum(axis=1) / counts[drawn].sum(axis=1), [0.025, 0.975])


def blood():
    sheet = pl.DataFrame(
        {
            "sample": list(_CELLS),
            "assay": "ATAC",
            "path": [str(data.folder() / data.BLOOD[n]) for n in _CELLS],
        }
    )
    dataset = epip.Dataset(samples=sheet)
    for trait, title in _TRAITS.items():
        path = data.folder() / f"variants/UKBB_{trait}.hg19.bed.gz"
        table = pl.read_csv(
            path,
            separator="\t",
            has_header=False,
            new_columns=["chrom", "pos", "next", "set", "pip"],
        )
        found = epip.variants(table, dataset=dataset, per_sample=True, max_distance=1_000)
        cells = {s: f"{e:.1f} ({low:.1f}-{high:.1f})" for s, e, low, high in found[:, :4].rows()}
        yield title, *(cells[name] for name in _CELLS), _CELLS[found["sample"][0]]


def main():
    publish(PAGE, "samples", ("Trait", *_CELLS.values(), "Most enriched"), list(blood()))
    genes()
