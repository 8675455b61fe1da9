"""The layouts that tools write. To teach epip another, add a row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["regions", "reads", "genes", "expression", "variants", "loops"]


@dataclass(frozen=True)
class Tool:
    name: str
    holds: Kind
    headings: tuple[str, ...] = ()
    """A file that has all of these is this tool's. One that ends in * may go on."""
    cells: str | None = None
    """For a file without a header, the columns after `end`, as `recognition.CELLS` names them.

    A last word ... allows more.
    """
    from_one: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Its headings for the columns that a reader needs."""
    signal: tuple[str, ...] = ()
    """The first of these that is filled in. A known layout without any tells only presence."""
    samples: str | None = None
    """Matches the headings of columns that hold a sample each. The group is the sample's name."""
    are_called: bool = False
    """Whether those columns have a gap wherever the sample has no peak."""
    assembly: str | None = None
    """The one that it always uses."""


_BED6 = "label score strand"
_BLOCKS = "thickStart thickEnd itemRgb blockCount blockSizes blockStarts"
_ENRICHMENT = ("signalValue", "pValue", "score")
_BAM = r"(?:.*[/\\])?(.+?)(?:(?:\.m[LR]b\.clN|\.sorted|\.nodup)*\.(?:bam|cram|sam|bw|bigWig))"

# The first that fits is taken.
TOOLS = (
    Tool(
        "MACS .xls", "regions", ("length", "pileup", "fold_enrichment"), signal=("fold_enrichment",)
    ),
    Tool(
        "HOMER's merged peaks", "regions", ("Stat", "Parent files"), from_one=True, signal=("Stat",)
    ),
    Tool(
        "HOMER",
        "regions",
        ("PeakID*", "strand"),
        from_one=True,
        signal=("Normalized Tag Count", "Peak Score", "findPeaks Score", "score"),
        samples=r"(?:.*/)?(.+?)/? Tag Count in .*",
    ),
    Tool(
        "featureCounts",
        "regions",
        ("Geneid", "Chr", "Strand", "Length"),
        from_one=True,
        samples=rf"{_BAM}|(?!(?:Geneid|Chr|Start|End|Strand|Length)$)(.+)",
    ),
    Tool("SAF", "regions", ("GeneID", "Chr", "Strand"), from_one=True),
    Tool(
        "nf-core consensus",
        "regions",
        ("interval_id", "num_peaks"),
        samples=r"(.+)\.fc",
        are_called=True,
    ),
    Tool("Cell Ranger peak annotation", "regions", ("gene", "distance", "peak_type")),
    Tool("ChIPseeker", "regions", ("annotation", "distanceToTSS"), signal=("signalValue", "score")),
    Tool(
        "ArchR peak set", "regions", ("replicateScoreQuantile",), from_one=True, signal=("score",)
    ),
    Tool("DiffBind", "regions", ("Conc", "Fold", "FDR"), from_one=True, signal=("Conc",)),
    Tool("MAnorm2", "regions", ("*.read_cnt",), samples=r"(.+)\.read_cnt"),
    Tool("ABC enhancer list", "regions", ("activity_base",), signal=("activity_base",)),
    Tool("10x fragments", "reads", cells="barcode copies ..."),
    Tool("tagAlign", "reads", cells="sequence score strand"),
    Tool("BED3", "regions", cells=""),
    Tool("BED4", "regions", cells="name"),
    Tool("bedGraph", "regions", cells="value", signal=("value",)),
    Tool("BED5", "regions", cells="name score", signal=("score",)),
    Tool("SEACR", "regions", cells="total height highest", signal=("height",)),
    Tool(
        "nf-core/cutandrun consensus",
        "regions",
        cells="list list list heights highest label value",
        signal=("heights",),
    ),
    Tool("BED6", "regions", cells=_BED6, signal=("score",)),
    Tool(
        "gappedPeak",
        "regions",
        cells=f"{_BED6} {_BLOCKS} signalValue pValue qValue",
        signal=_ENRICHMENT,
    ),
    Tool("BED8 or wider", "regions", cells=f"{_BED6} thickStart thickEnd ...", signal=("score",)),
    Tool(
        "narrowPeak",
        "regions",
        cells=f"{_BED6} signalValue pValue qValue peak ...",
        signal=_ENRICHMENT,
    ),
    Tool("broadPeak", "regions", cells=f"{_BED6} signalValue pValue qValue", signal=_ENRICHMENT),
    # These have the peak's name before its place.
    Tool("HOMER", "regions", cells="direction value ...", from_one=True, signal=("value",)),
    Tool("SAF", "regions", cells="direction", from_one=True),
    Tool(
        "BioMart export",
        "genes",
        ("Chromosome/scaffold name",),
        from_one=True,
        aliases={
            "chrom": "Chromosome/scaffold name",
            "start": "Gene start (bp)",
            "end": "Gene end (bp)",
            "tss": "Transcription start site (TSS)",
            "gene_id": "Gene stable ID",
        },
    ),
    Tool(
        "biomaRt",
        "genes",
        ("chromosome_name",),
        from_one=True,
        aliases={"chrom": "chromosome_name", "gene": "external_gene_name"},
    ),
    Tool(
        "MANE summary",
        "genes",
        ("MANE_status",),
        from_one=True,
        aliases={
            "chrom": "GRCh38_chr",
            "start": "chr_start",
            "end": "chr_end",
            "strand": "chr_strand",
            "gene": "symbol",
            "gene_id": "Ensembl_Gene",
        },
    ),
    Tool(
        "NCBI gene table",
        "genes",
        ("Begin", "Orientation", "Symbol"),
        from_one=True,
        aliases={"strand": "Orientation", "gene": "Symbol"},
    ),
    Tool("UCSC gene table", "genes", ("txStart", "name2"), aliases={"gene": "name2"}),
    Tool("SAF", "genes", ("GeneID", "Chr", "Start", "End", "Strand"), from_one=True),
    Tool("RSEM", "expression", ("expected_count", "TPM")),
    Tool("Salmon", "expression", ("EffectiveLength", "NumReads")),
    Tool("kallisto", "expression", ("target_id", "est_counts"), aliases={"gene": "target_id"}),
    Tool("StringTie", "expression", ("Gene ID", "Coverage", "TPM")),
    Tool(
        "GWAS Catalog",
        "variants",
        ("CHR_ID", "CHR_POS"),
        aliases={"chrom": "CHR_ID", "position": "CHR_POS"},
        assembly="hg38",
    ),
    Tool(
        "Open Targets Genetics",
        "variants",
        ("tag_chrom", "tag_pos"),
        aliases={"chrom": "tag_chrom", "position": "tag_pos"},
        assembly="hg38",
    ),
    Tool("Open Targets", "variants", ("studyLocusId",), assembly="hg38"),
    Tool("FINEMAP", "variants", ("prob", "log10bf")),
    Tool(
        "Fit-Hi-C",
        "loops",
        ("fragmentMid1",),
        aliases={"middle1": "fragmentMid1", "middle2": "fragmentMid2"},
    ),
    Tool(
        "CHiCAGO ibed",
        "loops",
        ("bait_chr",),
        from_one=True,
        aliases={
            "chrom1": "bait_chr",
            "start1": "bait_start",
            "end1": "bait_end",
            "chrom2": "otherEnd_chr",
            "start2": "otherEnd_start",
            "end2": "otherEnd_end",
        },
    ),
    Tool("HiCCUPS", "loops", ("x1", "y1")),
)
