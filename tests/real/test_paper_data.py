"""The paper's method on real ENCODE and Hi-C data, against independent tools."""

import cooler
import numpy as np
import polars as pl
import pytest
from liftover import ChainFile

import epip
from epip.genome.lift import lift
from epip.io.formats.chain import read_chain
from epip.io.formats.matrices import BinaryMatrix
from epip.io.formats.regions import read_regions
from epip.io.source import Source
from epip.samples.pixels import Pixels


@pytest.fixture(scope="module")
def old_inputs(data):
    return {
        "method": "paper",
        "genes": data / "epip-2019/test_genes.bed.gz",
        "enhancers": data / "epip-2019/test_enhancers.bed.gz",
        "activity_filter": False,
        "min_distance": 0,
    }


def test_features_equal_the_2019_tools_but_for_its_touching_intervals(data, old_inputs):
    ours = epip.features(samples=data / "samples.tsv", cells="K562", **old_inputs)
    assert len(ours) == 10_475
    theirs = pl.read_csv(
        data / "epip-2019/K562.features.tsv.gz", separator="\t", infer_schema_length=None
    )
    low = pl.when(strand="+").then(pl.col("tss") - 1000).otherwise(pl.col("tss") - 99)
    name = pl.format("chr1_{}_{}-chr1_{}_{}", "start", "end", low, low + 1100)
    joined = theirs.join(ours.with_columns(name=name).unique("name"), on="name")
    assert len(joined) == len(theirs)
    assert joined["distance"].equals(joined["distance_right"])
    signals = theirs.columns[3:]
    differing = {
        column: int((~np.isclose(joined[column], joined[column.replace("k", "K")])).sum())
        for column in signals
    }
    assert differing == {**dict.fromkeys(signals, 0), "H3k27ac_E": 185}
    assert len(signals) == 14


def test_css_from_lifted_enhancers_equals_a_plain_loop(data, old_inputs, write):
    files = {
        species: [next(data.glob(f"synteny/{species}_{part}*")) for part in ("gene", "enh")]
        for species in ("mouse", "frog")
    }
    sheet = write(
        "s.tsv",
        [("species", "genes", "lifted"), *((name, *paths) for name, paths in files.items())],
    )
    ours = epip.features(synteny=sheet, **old_inputs)
    expected = np.zeros(len(ours))
    for species, weight in (("mouse", 0.46), ("frog", 1.43)):
        genes, lifts = ({}, {})
        for path, found in zip(files[species], (genes, lifts), strict=True):
            for chrom, start, end, name in pl.read_csv(
                path, separator="\t", has_header=False, infer_schema=False
            )[:, :4].rows():
                found.setdefault(name.upper(), []).append((chrom, int(start), int(end)))
        for row, (start, end, gene) in enumerate(ours.select("start", "end", "gene").rows()):
            places = [
                (a, b)
                for a in lifts.get(f"CHR1_{start}_{end}", [])
                for b in genes.get(gene.upper(), [])
            ]
            expected[row] += weight * any(
                a[0] == b[0] and max(a[1] - b[2], b[1] - a[2]) <= 2e6 for a, b in places
            )
    assert np.count_nonzero(expected) > 1_000
    np.testing.assert_allclose(ours["css"], expected)


def test_the_papers_protocol_on_its_own_kind_of_matrix(data):
    sheet = pl.read_csv(data / "samples.tsv", separator="\t").filter(sample="K562")
    sheet = sheet.with_columns(
        path=f"{data.absolute()}/" + pl.col("path").str.replace("25kb", "5kb")
    )
    table = epip.evaluate(
        methods="paper",
        split="paper",
        samples=sheet,
        genes=data / "genes/K562_5kb_covered_tss.bed",
        enhancers=data / "enhancers/fantom5_permissive.bed.gz",
    )
    auroc = dict(table.filter(test="all pairs").select("method", "auroc").rows())
    assert auroc["paper"] >= 0.99
    assert auroc["distance"] >= 0.999


@pytest.mark.parametrize(
    ("name", "resolution"),
    [
        ("yeast.10kb.cool", None),
        *(("calder_test.mcool", size) for size in (50_000, 100_000, 250_000)),
    ],
)
def test_contacts_agree_with_cooler(data, name, resolution):
    path = data / "formats" / name
    theirs = cooler.Cooler(f"{path}::/resolutions/{resolution}" if resolution else str(path))
    ours = BinaryMatrix(Source.of(path), resolution, None)
    for chrom, their_name in zip(ours.sizes(), theirs.chromnames, strict=True):
        balanced, raw = (theirs.matrix(balance=flag).fetch(their_name) for flag in (True, False))
        row, column = np.triu_indices(len(raw))
        near = (column - row) * theirs.binsize <= 2_000_000
        row, column, band = row[near], column[near], ours.band(chrom, 2_000_000)
        expected = balanced[row, column]
        if band is None:
            assert not np.nansum(expected)
            continue
        scale = raw[row, column][~np.isnan(expected)].sum() / np.nansum(expected)
        np.testing.assert_allclose(Pixels(band).at(row, column), expected * scale, rtol=1e-6)


@pytest.mark.parametrize(
    ("chain", "chrom"), [("hg19ToHg38.over.chain.gz", "chr1"), ("hg19.mm9.rBest.chain.gz", "chr16")]
)
def test_lifts_agree_with_liftover(data, chain, chrom):
    enhancers = read_regions(Source.of(data / "enhancers/fantom5_permissive.bed.gz")).filter(
        chrom=chrom
    )
    points = enhancers.with_columns(end=pl.col("start") + 1)
    ours = lift(points, read_chain(Source.of(data / "chains" / chain)), 0.1)
    oracle = ChainFile(str(data / "chains" / chain))
    theirs = [
        (row, *hits[0][:2]) for row, at in enumerate(points["start"]) if (hits := oracle[chrom][at])
    ]
    assert len(theirs) > 300
    assert ours.select("row", "chrom", "start").rows() == theirs
