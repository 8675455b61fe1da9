"""Reads from BAM, CRAM and SAM, through pysam. No index or reference genome is needed."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from epip.errors import import_extra
from epip.intervals.chromosomes import canonical
from epip.io.source import Source
from epip.io.tables.text import byte_blocks

MIN_MAPPING_QUALITY = 30
_MAGIC = {b"BAM\1": "BAM", b"CRAM": "CRAM", b"@HD\t": "SAM", b"@SQ\t": "SAM"}
_PAIRED, _PROPER, _UNMAPPED, _REVERSE, _SECOND_MATE, _DUPLICATE = 0x1, 0x2, 0x4, 0x10, 0x80, 0x400
_SECONDARY, _FAILED, _SUPPLEMENTARY = 0x100, 0x200, 0x800
_UNCOUNTED = _UNMAPPED | _SECOND_MATE | _SECONDARY | _SUPPLEMENTARY
# Tn5 inserts its two adapters 9 bp apart.
_SHIFT_FORWARD, _SHIFT_REVERSE = 4, -5
_READS_AT_ONCE = 1 << 19
# Flag, place, quality, CIGAR, mate and tags. Without the bases, htslib fetches no genome.
_CRAM_OPTIONS = [b"required_fields=0x9fe", b"decode_md=0"]
_DEDUPLICATORS = re.compile(r"(?i)markdup|rmdup|dedup|samblaster|cellranger|chromap")


def alignment_format(source: Source) -> str | None:
    if source.frame is not None or source.is_folder:
        return None
    return _MAGIC.get(next(byte_blocks(source, limit=1 << 50, size=4), b""))


def alignment_sizes(source: Source) -> dict[str, int]:
    with _opened(source) as file:
        return dict(zip(map(canonical, file.references), file.lengths, strict=True))


def aligned_fragments(
    source: Source, is_atac: bool | None, barcodes: bool
) -> Iterator[pl.DataFrame]:
    """`chrom start end barcode`: each proper pair once, from end to end, and each single read.

    If `is_atac` is not known, pairs are taken as ATAC-seq and single reads as they lie.
    """
    dropped, kept, pairs = Counter[str](), 0, 0
    with _opened(source) as file:
        names = pl.Series("chrom", [canonical(name) for name in file.references], pl.String)
        rows: list[tuple[int, int, int, str | None]] = []
        for read in file.fetch(until_eof=True):
            if (flag := read.flag) & _UNCOUNTED:
                continue
            if fault := _fault(read, flag):
                dropped[fault] += 1
                continue
            shifts = flag & _PAIRED if is_atac is None else is_atac
            barcode = read.get_tag("CB") if barcodes and read.has_tag("CB") else None
            rows.append((read.reference_id, *_span(read, flag, bool(shifts)), barcode))
            kept, pairs = kept + 1, pairs + (flag & _PAIRED)
            if len(rows) == _READS_AT_ONCE:
                yield _frame(rows, names)
                rows = []
        yield _frame(rows, names)
        is_marked = dropped["duplicates"] or _DEDUPLICATORS.search(str(file.header))
    facts = [f"{pairs:,} pairs and {kept - pairs:,} single reads"]
    facts += ["shifted +4 and -5 for Tn5"] * bool(pairs if is_atac is None else is_atac)
    facts += [f"without {count:,} {what}" for what, count in sorted(dropped.items())]
    facts += ["no duplicate is marked"] * (not is_marked)
    source.reading.format = f"{alignment_format(source)} ({'; '.join(facts)})"


def _fault(read: Any, flag: int) -> str | None:
    if flag & _DUPLICATE:
        return "duplicates"
    if flag & _FAILED:
        return "that failed the sequencer's checks"
    if flag & _PAIRED and not (flag & _PROPER and read.template_length):
        return "in no proper pair"
    if read.mapping_quality < MIN_MAPPING_QUALITY:
        return f"of mapping quality under {MIN_MAPPING_QUALITY}"
    return None


def _span(read: Any, flag: int, shifts: bool) -> tuple[int, int]:
    start = read.reference_start
    end = read.reference_end or start + 1
    if flag & _PAIRED:
        length = abs(read.template_length)
        start, end = (end - length, end) if flag & _REVERSE else (start, start + length)
    if shifts:
        start += _SHIFT_FORWARD if flag & _PAIRED or not flag & _REVERSE else 0
        end += _SHIFT_REVERSE if flag & (_PAIRED | _REVERSE) else 0
    return start, max(end, start + 1)


def _frame(rows: list[tuple[int, int, int, str | None]], names: pl.Series) -> pl.DataFrame:
    schema = {"chrom": pl.Int64, "start": pl.Int64, "end": pl.Int64, "barcode": pl.String}
    frame = pl.DataFrame(rows, schema, orient="row")
    return frame.with_columns(names.gather(frame["chrom"]))


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    pysam, kind = import_extra("pysam", "reads"), alignment_format(source)
    pysam.set_verbosity(0)
    options = _CRAM_OPTIONS if kind == "CRAM" else None
    with (
        source.blamed_for(OSError, ValueError, kind=f"{kind} file"),
        pysam.AlignmentFile(source.seekable_path(), format_options=options) as file,
    ):
        yield file
