"""The real experiments that comparisons are judged on, as sample sheets."""

import polars as pl

from benchmarks import data

PAGE = "comparing.md"
THP1 = "conditions/THP1_PMA_H3K27ac_counts.hg38.tsv.gz"
THP1_RNA = "conditions/THP1_PMA_DESeq2_genes.hg38.tsv.gz"
LCL = "conditions/LCL_H3K27ac_replicate_counts.hg19.tsv.gz"
# Settings were chosen on the odd chromosomes alone.
NEVER_USED_TO_CHOOSE = [f"chr{number}" for number in range(2, 23, 2)]


def files(assay, **conditions):
    """Each condition is a list of peak files."""
    rows = [
        (f"{condition}{number}", condition, assay, str(data.folder() / path))
        for condition, paths in conditions.items()
        for number, path in enumerate(paths, start=1)
    ]
    return pl.DataFrame(rows, ["sample", "condition", "assay", "path"], orient="row")


def columns(path, **conditions):
    """Each condition is a list of a count table's columns."""
    sheet = files("H3K27ac", **{name: [path] * len(found) for name, found in conditions.items()})
    return sheet.with_columns(column=pl.Series([c for own in conditions.values() for c in own]))


def thp1():
    return columns(THP1, PMA=["PMA_1", "PMA_2"], untreated=["NON_1", "NON_2"])


def mouse(tissue, replicate):
    return f"mouse/{tissue}_ATAC_rep{replicate}.mm10.narrowPeak.gz"


def lymphoblasts(line, *replicates):
    return [f"GM{line}_H3K27Ac_{number}.read_cnt" for number in replicates]


def controls():
    """Each is a name, whether the conditions truly differ, and a sheet."""
    brain, kidney = ([mouse(tissue, n) for n in (1, 2)] for tissue in ("Hindbrain", "Kidney"))
    dnase = {line: data.files(line)["DNase"] for line in ("K562", "GM12878")}
    hotspots = next(data.folder().glob("dnase-panel/GM12878*"))
    yield "THP-1 counts, PMA against untreated", True, thp1()
    yield (
        "THP-1 counts, labels swapped",
        False,
        columns(THP1, A=["PMA_1", "NON_2"], B=["NON_1", "PMA_2"]),
    )
    yield "Mouse peaks, hindbrain against kidney, two each", True, files("ATAC", A=brain, B=kidney)
    mixed = files("ATAC", A=[brain[0], kidney[1]], B=[kidney[0], brain[1]])
    yield "Mouse peaks, hindbrain and kidney mixed in each group", False, mixed
    yield (
        "Mouse peaks, hindbrain against kidney, one each",
        True,
        files("ATAC", A=brain[:1], B=kidney[:1]),
    )
    for name, (first, second) in (("Hindbrain", brain), ("Kidney", kidney)):
        yield (
            f"Mouse {name.lower()}, one replicate against the other",
            False,
            files("ATAC", A=[first], B=[second]),
        )
    for name, deep, shallow in (
        ("ChIP-seq", data.K562_CHIP, data.K562_CHIP_2M),
        ("CUT&Tag", data.K562_CUT_TAG, data.K562_CUT_TAG_2M),
    ):
        sheet = files("H3K27ac", A=[deep], B=[shallow])
        yield f"K562 H3K27ac {name} against its 2M reads", False, sheet
    sheet = files("DNase", A=[dnase["GM12878"]], B=[hotspots])
    yield "GM12878 DNase, 150 bp peaks against Hotspot regions", False, sheet
    for line in (12891, 12892):
        sheet = columns(LCL, A=lymphoblasts(line, 1), B=lymphoblasts(line, 2))
        yield f"GM{line} counts, one replicate against the other", False, sheet
    sheet = files("DNase", A=[dnase["K562"]], B=[dnase["GM12878"]])
    yield "K562 against GM12878, DNase", True, sheet
