"""Derive the reference tables that the package carries: `make references`."""

import json
from functools import partial

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from benchmarks import data
from epip.genome.lift import lift
from epip.genome.manifest import FOLDER, references
from epip.intervals.chromosomes import canonical_names
from epip.intervals.overlaps import merged, with_clusters
from epip.io.formats.annotations import read_motifs
from epip.io.formats.genes import read_genes
from epip.io.formats.regions import read_regions
from epip.io.source import Source
from epip.methods.boosted.features.summits import rank_summits

_ARTEFACTS = {
    "hg19": "hg19-blacklist.v2",
    "hg38": "hg38-unified.ENCFF356LFX",
    "mm10": "mm10-blacklist.v2",
    "mm39": "mm39-excluderanges",
}
_TYPES = dict.fromkeys(
    ("lincRNA", "processed_transcript", "sense_overlapping", "non_coding"), "lncRNA"
)
_COLUMNS = ("chrom", "start", "end", "strand", "gene", "gene_id", "gene_type")
_SAME_SITE = 150
_POOLED = "E000"
_TSS = pl.when(strand="+").then("start").otherwise(pl.col("end") - 1)


def listed_genes(name: str) -> pl.DataFrame:
    rows = pl.read_csv(data.folder() / f"genes/genes_{name}.bed.gz", separator="\t")
    renamed = rows.rename({"#chr": "chrom", "name": "gene", "Ensembl_ID": "gene_id"})
    return renamed.with_columns(pl.col("gene_type").replace(_TYPES)).select(_COLUMNS)


def mane() -> pl.DataFrame:
    rows = pl.read_csv(data.folder() / "genes/MANE.GRCh38.v1.4.summary.txt.gz", separator="\t")
    rows = rows.filter(pl.col("GRCh38_chr").str.starts_with("NC_"), MANE_status="MANE Select")
    is_coding = pl.col("RefSeq_nuc").str.starts_with("NM_")
    return rows.select(
        chrom=canonical_names(rows["GRCh38_chr"]),
        start=pl.col("chr_start") - 1,
        end="chr_end",
        strand="chr_strand",
        gene="symbol",
        gene_id=pl.col("Ensembl_Gene").str.replace(r"\..*", ""),
        gene_type=pl.when(is_coding).then(pl.lit("protein_coding")).otherwise(pl.lit("ncRNA")),
    )


def lifted(stranded: pl.DataFrame, chain: pl.DataFrame, most_change: float) -> pl.DataFrame:
    """Each end is lifted alone, which shows whether the stretch was turned round."""
    ends = [
        lift(stranded.select("chrom", start=at, end=at + 1), chain, 1).drop("end")
        for at in (pl.col("start"), pl.col("end") - 1)
    ]
    both = ends[0].join(ends[1], on=["row", "chrom"], maintain_order="left")
    old, first, last = stranded[both["row"]], both["start"], both["start_right"]
    length = pl.col("end") - pl.col("start")
    moved = old.with_columns(
        was=length,
        is_home=both["chrom"] == old["chrom"],
        start=pl.min_horizontal(first, last),
        end=pl.max_horizontal(first, last) + 1,
        strand=old["strand"].zip_with(first <= last, old["strand"].replace({"+": "-", "-": "+"})),
    )
    return moved.filter("is_home", (length / pl.col("was") - 1).abs() <= most_change).drop(
        "was", "is_home"
    )


def human_genes(canonical: pl.DataFrame, refseq: pl.DataFrame) -> pl.DataFrame:
    """MANE's transcript where there is one, with RefSeq's TSS beside it; else RefSeq's gene."""
    others = refseq.select("chrom", "gene", "gene_id", other_tss=_TSS)
    for key in ("gene_id", "gene"):
        found = others.unique(["chrom", key], keep="first").select(
            "chrom", key, **{key + "_tss": "other_tss"}
        )
        canonical = canonical.join(found, on=["chrom", key], how="left")
    rest = refseq.join(canonical, on="gene", how="anti").join(canonical, on="gene_id", how="anti")
    known = canonical.select(*_COLUMNS, other_tss=pl.coalesce("gene_tss", "gene_id_tss"))
    return pl.concat([known, rest], how="diagonal")


def priors() -> pl.DataFrame:
    """What each gene is like across Roadmap's samples, less every line that epip is tested on."""
    rpkm = data.roadmap().drop(_POOLED, *data.ROADMAP_IDS.values())
    levels = np.log2(rpkm.drop("gene_id").to_numpy() + 1)
    statistics = {
        "low": np.quantile(levels, 0.1, axis=1),
        "median": np.median(levels, axis=1),
        "high": levels.max(axis=1),
        "spread": levels.std(axis=1),
        "variation": levels.std(axis=1) / (levels.mean(axis=1) + 0.1),
    }
    rounded = {name: values.round(2).astype(np.float32) for name, values in statistics.items()}
    # Today's symbols first, so that a symbol that has moved to another gene follows it.
    gencode = read_genes(data.source("genes/genes_hg19_gencode.bed.gz"))
    names = pl.concat(
        table.select(
            gene_id=pl.col("gene_id").str.replace(r"\..*", ""),
            symbol=pl.col("gene").str.to_uppercase(),
        )
        for table in (mane(), listed_genes("hg38_refseq"), gencode)
    )
    names = names.join(rpkm, on="gene_id", how="semi", maintain_order="left").unique(
        "symbol", keep="first"
    )
    symbols = names.group_by("gene_id").agg(symbols=pl.col("symbol").sort())
    return rpkm.select("gene_id", **rounded).join(symbols, on="gene_id", how="left").sort("gene_id")


def common_sites(without: str = "") -> pl.DataFrame:
    """Where the panel's lines are open. No blood cell is among them, as those are tested on."""
    lines = [line for line in data.PANEL if line != without]
    sites = pl.concat(
        pl.DataFrame(
            {"start": at - _SAME_SITE, "end": at + _SAME_SITE, "weight": found.points.weight}
        ).with_columns(chrom=pl.lit(chrom), line=pl.lit(line))
        for line in lines
        for chrom, found in rank_summits("open", data.peaks(data.PANEL[line])).items()
        for at in [found.points.position]
    )
    return (
        with_clusters(sites)
        .group_by("chrom", "cluster", "line")
        .agg(pl.max("weight"), pl.mean("start"))
        .group_by("chrom", "cluster")
        .agg(
            position=(pl.mean("start") + _SAME_SITE).cast(pl.Int64) // 10 * 10,
            share=(pl.len() / len(lines)).cast(pl.Float32),
            weight=(pl.sum("weight") / len(lines)).round(2).cast(pl.Float32),
        )
        .drop("cluster")
        .sort("chrom", "position")
    )


def known_variants() -> pl.DataFrame:
    """On hg38. Both files count from 1."""
    read = partial(pl.read_csv, separator="\t")
    traits = read(data.folder() / "variants/UKBB_finemapped_positions.hg38.tsv.gz")
    eqtls = read(data.folder() / "variants/eQTLCatalogue_v7_PIP0.5.hg38.tsv.gz")
    both = pl.concat([traits, eqtls.select(chrom="chr", pos="start")])
    return both.select("chrom", position=pl.col("pos") - 1).unique()


def publish(derived: dict[str, pl.DataFrame]) -> None:
    """Add a version to the manifest if any table differs from the newest. Earlier ones stay."""
    newest = references()
    version, entries = newest.version + 1, {}
    for name, table in derived.items():
        table = table.sort(table.columns) if "chrom" in table.columns else table
        is_new = name not in newest.tables or not table.equals(newest.table(name))
        entries[name] = _save(f"{version}/{name}.parquet", table) if is_new else newest.tables[name]
        print(f"{name}: {len(table):,} rows, {'new' if is_new else 'unchanged'}")
    if entries != newest.tables:
        listed = json.loads((path := FOLDER / "manifest.json").read_text())
        listed[str(version)] = {"species": newest.species, "tables": entries}
        path.write_text(json.dumps(listed, indent=1) + "\n")


def _save(file: str, table: pl.DataFrame) -> dict[str, str]:
    (path := FOLDER / file).parent.mkdir(exist_ok=True)
    rising = {"start", "position"} & set(table.columns)
    pq.write_table(
        table.cast({pl.Int64: pl.Int32}).to_arrow(compat_level=pl.CompatLevel.oldest()),
        path,
        compression="zstd",
        compression_level=19,
        use_dictionary=[column for column in table.columns if column not in rising],
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED") or None,
    )
    return {"file": file, "sha256": Source.of(path).sha256}


def main() -> None:
    derived = {}
    save = derived.__setitem__
    on_hg19 = lifted(mane(), data.chain("hg38ToHg19"), most_change=0.5)
    save("hg19.genes", human_genes(on_hg19, listed_genes("hg19_refseq")))
    save("hg38.genes", human_genes(mane(), listed_genes("hg38_refseq")))
    for assembly in ("mm10", "mm39"):  # These two files keep GTF's starts, which count from 1.
        genes = listed_genes(assembly).with_columns(
            pl.col("start") - 1, other_tss=pl.lit(None, pl.Int64)
        )
        save(f"{assembly}.genes", genes)
    for assembly, name in _ARTEFACTS.items():
        save(
            f"{assembly}.artefacts", merged(read_regions(data.source(f"blacklists/{name}.bed.gz")))
        )
    motifs = read_motifs(data.source("ctcf/motifs_hg19.bed.gz"))
    save("hg19.motifs", motifs.drop("end"))
    save("hg38.motifs", lifted(motifs, data.chain("hg19ToHg38"), most_change=0).drop("end"))
    sites = common_sites()
    save("hg19.sites", sites)
    moved = lift(
        sites.select("chrom", start="position", end=pl.col("position") + 1),
        data.chain("hg19ToHg38"),
        1,
    )
    save("hg38.sites", sites[moved["row"]].with_columns(moved["chrom"], position=moved["start"]))
    save("hg38.variants", known := known_variants())
    spans = known.select("chrom", start="position", end=pl.col("position") + 1)
    on_hg19 = lift(spans, data.chain("hg38ToHg19"), 1)
    save("hg19.variants", on_hg19.select("chrom", position="start").unique())
    save("priors", priors())
    publish(derived)


if __name__ == "__main__":
    main()
