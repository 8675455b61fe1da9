"""The public data: files, samples and RNA. Everything is brought to hg19."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

from benchmarks import copies
from epip.dataset.dataset import Dataset
from epip.genome.built_in import prior_table
from epip.io.formats.chain import read_chain
from epip.io.formats.peaks import read_peaks
from epip.io.formats.regions import read_regions
from epip.io.source import Source
from epip.progress import Journal
from epip.samples import elements
from epip.samples.loaded import LoadedSample

LOOP_LINES = ("GM12878", "HUVEC", "HeLa", "IMR90", "K562", "NHEK")
BENGI_LINES = ("GM12878", "HeLa", "IMR90", "K562", "NHEK")
MATRIX_LINES = ("GM12878", "IMR90", "K562", "NHEK")
MATRIX_CHROMOSOMES = ("chr20", "chr21", "chr22")
ROADMAP_IDS = {
    "A549": "E114",
    "GM12878": "E116",
    "HeLa": "E117",
    "HepG2": "E118",
    "HMEC": "E119",
    "HUVEC": "E122",
    "K562": "E123",
    "NHEK": "E127",
}
PANEL = {
    line: f"dnase-panel/{name}.hotspot.twopass.fdr0.05.merge.bed.gz"
    for line, name in {
        "A549": "A549-DS14289",
        "HeLa": "Hela-DS10011",
        "HepG2": "HEPG2-DS7764",
        "HUVEC": "HUVEC-DS10060",
        "SK-N-SH": "SKNSH-DS8482",
    }.items()
}
BLOOD = {name: f"blood/{name}_ATAC.hg19.narrowPeak.gz" for name in ("Ery", "B", "Mono", "Mega")}
K562_MACS = "other-callers/K562_DNase_IDR.hg38.narrowPeak.gz"
K562_CHIP = "other-callers/K562_H3K27ac_ENCFF044JNJ.hg19.narrowPeak.gz"
K562_CHIP_HG38 = "other-callers/K562_H3K27ac_ENCFF864OSZ.hg38.narrowPeak.gz"
K562_CHIP_2M = "other-callers/K562_H3K27ac_ChIP_2M.hg19.narrowPeak.gz"
K562_CUT_TAG = "other-callers/K562_H3K27ac_CUTnTag_MACS2.hg19.narrowPeak.gz"
K562_CUT_TAG_2M = "other-callers/K562_H3K27ac_CUTnTag_2M_MACS2.hg19.narrowPeak.gz"
K562_CTCF = "other-callers/K562_CTCF_ENCFF660GHM.hg38.narrowPeak.gz"
GM12878_MACS = "other-callers/GM12878_DNase_IDR.hg38.narrowPeak.gz"
GM12878_ATAC = "other-callers/GM12878_ATAC.hg38.bed.gz"
GM12878_SHALLOW_ATAC = "other-callers/GM12878_ATAC_Buenrostro2013.hg19.narrowPeak.gz"
# TransEPI's folds, which serve every benchmark here.
FOLDS = tuple(
    tuple(f"chr{name}" for name in fold.split())
    for fold in ("1 10 15 21", "3 4 7 19 X", "2 9 13 17 22", "12 14 16 18 20", "5 6 8 11")
)


def folder() -> Path:
    if "EPIP_DATA" not in os.environ:
        raise SystemExit("Set EPIP_DATA to the data folder; docs/accuracy.md says how to get it.")
    return Path(os.environ["EPIP_DATA"])


def source(path: str) -> Source:
    return Source.of(folder() / path)


@cache
def chain(name: str) -> pl.DataFrame:
    return read_chain(source(f"chains/{name}.over.chain.gz"))


@cache
def peaks(path: str) -> pl.DataFrame:
    table = read_peaks(source(path)).table
    return copies.lifted(table, chain("hg38ToHg19")) if ".hg38." in path else table


@cache
def files(line: str) -> dict[str, str]:
    """The paths in the data's sheet, by role."""
    sheet = pl.read_csv(folder() / "samples.tsv", separator="\t")
    return dict(sheet.filter(sample=line).select("assay", "path").rows())


@cache
def dataset(genes: str | None = None) -> Dataset:
    """The sheet's lines, with the built-in genes unless `gencode` or `refseq` is named."""
    inputs = {
        "genes": genes and folder() / f"genes/genes_hg19_{genes}.bed.gz",
        "assembly": "hg19",
        "samples": folder() / "samples.tsv",
        "threads": 1,
    }
    return Dataset.open(None, inputs)


@cache
def _line(name: str) -> LoadedSample:
    known = {sample.name: sample for sample in dataset().samples}
    if name not in known:
        return LoadedSample(name, dataset().reference, Journal(name, quiet=True))
    return dataset().load(known[name], quiet=True)


def sample(name: str, genes: str | None = None, **tracks: pl.DataFrame) -> LoadedSample:
    """A line of the sheet, or an empty sample, with these tracks in place of its own."""
    line = _line(name)
    return replace(line, reference=dataset(genes).reference, tracks=line.tracks | tracks)


@cache
def fantom() -> pl.DataFrame:
    enhancers = read_regions(source("enhancers/fantom5_permissive.bed.gz"))
    return elements.distinct_enhancers(enhancers, Journal("FANTOM5", quiet=True))


@cache
def roadmap() -> pl.DataFrame:
    """RPKM of the protein-coding genes: `gene_id`, then a column for each sample."""
    path = folder() / "expression/57epigenomes.RPKM.pc.gz"
    return pl.read_csv(path, separator="\t", truncate_ragged_lines=True, infer_schema_length=None)


@cache
def rna(name: str) -> pl.DataFrame:
    """`gene_id level` of protein-coding genes: Roadmap's RPKM, or CPM for a blood cell type."""
    if name in ROADMAP_IDS:
        return roadmap().select("gene_id", level=ROADMAP_IDS[name])
    counts = pl.read_csv(folder() / "blood/RNA_counts_16_populations.tsv.gz", separator="\t")
    cpm = counts.select(
        symbols=pl.col("Genes").str.to_uppercase(), level=1e6 * pl.col(name) / pl.sum(name)
    )
    ids = prior_table().select("gene_id", "symbols").explode("symbols")
    return ids.join(cpm, on="symbols").group_by("gene_id").agg(pl.max("level")).sort("gene_id")
