"""Frames, Parquet files and workbooks reach the same column logic as text, with their types."""

import datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import epip
from epip.io.formats.expression import read_expression
from epip.io.formats.genes import read_genes
from epip.io.formats.pair_table import read_pair_table
from epip.io.formats.peaks import read_peaks
from epip.io.formats.regions import read_regions
from epip.io.formats.variants import read_variants
from epip.io.source import Source
from tests.helpers import source
from tests.test_gene_formats import FILES
from tests.test_untidy_tables import READERS

FORMS = ["polars", "pandas", "parquet", "pandas parquet", "xlsx"]


@pytest.fixture(params=FORMS)
def typed(request, tmp_path):
    """Rows, with or without a header, as an input of each typed kind."""

    def typed(rows, header=None):
        path = tmp_path / "table"
        if request.param == "xlsx":
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet()
                above = [["A title"], [], header] if header else []
                for number, row in enumerate([*above, *rows]):
                    sheet.write_row(number, 0, row)
            return Source.of(path)
        # An index that is not a plain count, as after a filter, goes into pandas' Parquet files.
        index = [i * i + 3 for i in range(len(rows))]
        if "pandas" in request.param:
            frame = pd.DataFrame(rows, index, header)
        else:
            frame = pl.DataFrame(rows, header, orient="row")
        if "parquet" not in request.param:
            return Source.of(frame)
        frame.to_parquet(path) if "pandas" in request.param else frame.write_parquet(path)
        return Source.of(path)

    return typed


@pytest.mark.parametrize("kind", READERS)
def test_every_reader_gives_what_it_does_for_text(typed, kind):
    read, header, needs_header, rows = READERS[kind]
    clean = read(source([header.split(), *rows]))
    assert_frame_equal(read(typed(rows, header.split())), clean)
    if not needs_header:
        assert_frame_equal(read(typed(rows)), clean)


def test_a_table_of_clusters_is_its_samples(typed):
    table = typed(
        [("chr1", 1, 9, 2.5, 0), ("chr1", 11, 19, 1.5, 4)], ["chrom", "start", "end", "T", "0"]
    )
    assert [
        sample.name
        for sample in epip.Dataset(
            genes=source([("chr1", 5, 9, "G", 0, "+")]), samples=table
        ).samples
    ] == ["T", "0"]


def test_numbers_keep_every_digit_and_are_never_reread(typed):
    levels = [1.234, 1e-12, 0.1234567890123]
    assert (
        read_expression(typed(list(zip("ABC", levels, strict=True))))["level"].to_list() == levels
    )
    assert read_regions(typed([(1.0, 1_000.0, 2_000.0)])).rows() == [("chr1", 1_000, 2_000)]


def test_a_faulty_cell_is_named(typed):
    rows = [("chr1", 1.0, 9), ("chr1", 2.5, 9)]
    with pytest.raises(epip.EpipError, match=r"(row|line) 2: start is '2.5', not a whole number"):
        read_regions(typed(rows))


def test_a_gtf_and_a_vcf(typed):
    records = FILES["GENCODE GTF"][1:]
    assert_frame_equal(read_genes(typed(records)), read_genes(source(records)))
    vcf = typed([(1, 100, "del", "ACG", "A")], ["#CHROM", "POS", "ID", "REF", "ALT"])
    assert read_variants(vcf).rows[:, :4].rows() == [("del", "chr1", 99, 102)]


def test_carried_columns_keep_their_types():
    own = pl.DataFrame(
        {"id": ["12"], "hit": [True], "day": [datetime.date(2020, 3, 1)], "x": [0.5]}
    )
    pairs = own.with_columns(chrom=pl.lit("chr1"), start=1, end=9, tss=50)
    assert_frame_equal(read_pair_table(Source.of(pairs)).carried, own)


def test_pandas_columns_of_mixed_objects_and_of_categories():
    frame = pd.DataFrame({"chrom": [1, "X"], "start": [1, 5], "end": [9, 7]})
    for chrom in (frame["chrom"], frame["chrom"].astype("category")):
        assert read_regions(Source.of(frame.assign(chrom=chrom)))["chrom"].to_list() == [
            "chr1",
            "chrX",
        ]


def test_a_first_row_that_became_the_column_names_is_not_lost():
    text = b"chr1\t10\t90\t2.5\nchr2\t20\t80\t3.5\n"
    frame = pl.read_csv(text, separator="\t")
    assert_frame_equal(read_peaks(Source.of(frame)).table, read_peaks(source(text)).table)
