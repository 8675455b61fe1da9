"""Simulated experiments whose truth is known. They show error rates, and claim no accuracy."""

import numpy as np
import polars as pl

_PLACE = ["chrom", "start", "end"]


def counts(peaks, replicates, seed, donor_sd=0.0):
    """Negative binomial counts on `peaks`, and their true log2 `change`, which is 0 outside chr1.

    The columns are A1, A2, ... and B1, B2, ...; those of one number share a donor.
    """
    random, size = np.random.default_rng(seed), len(peaks)
    is_changed = (peaks["chrom"] == "chr1").to_numpy() & (random.random(size) < 0.6)
    change = is_changed * random.choice([-1, 1], size) * random.uniform(0.5, 2.5, size)
    dispersion = 0.04 * random.lognormal(0, 0.5, size)
    table = peaks.select(_PLACE).with_columns(change=change)
    for number in range(1, replicates + 1):
        usual = 4 * peaks["signal"].to_numpy() * 2 ** random.normal(0, donor_sd, size)
        for name, sign in (("A", 1), ("B", -1)):
            mean = usual * 2 ** (sign * change / 2) * random.uniform(0.5, 2)
            drawn = random.negative_binomial(1 / dispersion, 1 / (1 + mean * dispersion))
            table = table.with_columns(pl.Series(f"{name}{number}", drawn))
    return table


def sheet(table, folder, as_peaks=False, paired=False):
    """Of the table's columns or, `as_peaks`, of files that have each one's strongest rows."""
    table.write_csv(path := folder / "counts.tsv", separator="\t")
    rows = []
    for name in table.columns[4:]:
        if as_peaks:
            called = table.filter(pl.col(name) > pl.col(name).quantile(0.3)).select(*_PLACE, name)
            called.write_csv(path := folder / f"{name}.bed", separator="\t", include_header=False)
        column, batch = (None if as_peaks else name), (name[1:] if paired else None)
        rows.append((name, name[0], "ATAC", str(path), column, batch))
    headings = dict.fromkeys(("sample", "condition", "assay", "path", "column", "batch"), pl.String)
    return pl.DataFrame(rows, headings, orient="row")


def outcome(links, table):
    """Of the specific links the share that did not change, and of the changed the share found."""
    found = links.join(table.select(*_PLACE, "change"), on=_PLACE)
    is_specific, is_changed = found["status"] == "specific", found["change"] != 0
    return (~is_changed).filter(is_specific).mean() or 0.0, is_specific.filter(is_changed).mean()


def noisy_copies(peaks, count, folder, sd=0.5):
    """A sheet of one sample, measured `count` times with noise and at different depths."""
    rows = []
    for number in range(count):
        random = np.random.default_rng(number)
        noisy = peaks.with_columns(pl.col("signal") * random.lognormal(0, sd, len(peaks)))
        kept = noisy.top_k(int(len(peaks) * random.uniform(0.5, 1)), by="signal")
        kept.write_csv(path := folder / f"copy{number}.bed", separator="\t", include_header=False)
        rows.append((f"copy{number}", "ATAC", str(path)))
    return pl.DataFrame(rows, ["sample", "assay", "path"], orient="row")
