"""Reads from BAM, CRAM and SAM, through pysam. No index or reference genome is needed."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl

from epip.errors import EpipError, import_extra, input_error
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
_MANY_COPIES = 0.05
_Row = tuple[int, int, int, str | None, int]


@dataclass(frozen=True)
class ReadRules:
    is_atac: bool | None = None
    """If it is not known, pairs are taken as ATAC-seq and single reads as they lie."""
    drop_duplicates: bool = False
    """Also those that are not marked."""


ANY_READS = ReadRules()


def alignment_format(source: Source) -> str | None:
    if source.frame is not None or source.is_folder:
        return None
    return _MAGIC.get(next(byte_blocks(source, limit=1 << 50, size=4), b""))


def alignment_sizes(source: Source) -> dict[str, int]:
    with _opened(source) as file:
        return dict(zip(map(canonical, file.references), file.lengths, strict=True))


def aligned_fragments(source: Source, rules: ReadRules, barcodes: bool) -> Iterator[pl.DataFrame]:
    """`chrom start end barcode`: each proper pair once, from end to end, and each single read."""
    dropped, kept, pairs, copies = Counter[str](), 0, 0, 0
    with _opened(source) as file:
        header, earlier = str(file.header), set[int]()
        for block in _blocks(file, rules.is_atac, barcodes or rules.drop_duplicates, dropped):
            hashes = block.hash_rows()
            is_new = hashes.is_first_distinct()
            if rules.drop_duplicates:
                is_new &= pl.Series([key not in earlier for key in hashes], dtype=pl.Boolean)
                if "SO:coordinate" in header:  # Copies then lie together.
                    earlier.clear()
                earlier.update(hashes)
                dropped["unmarked duplicates"] += int((~is_new).sum())
                block = block.filter(is_new)
            copies += int((~is_new).sum())
            kept, pairs = kept + len(block), pairs + int((block["kind"] == _PAIRED).sum())
            if kept:
                yield block.drop("kind")
    if not kept:
        raise _nothing_left(source, +dropped)
    is_marked = dropped["duplicates"] or _DEDUPLICATORS.search(header)
    facts = [f"{pairs:,} pairs and {kept - pairs:,} single reads"]
    facts += ["shifted +4 and -5 for Tn5"] * bool(pairs if rules.is_atac is None else rules.is_atac)
    facts += [f"without {count:,} {what}" for what, count in sorted(dropped.items())]
    facts += ["no duplicate is marked"] * (not is_marked)
    source.reading.format = f"{alignment_format(source)} ({'; '.join(facts)})"
    if not (is_marked or rules.drop_duplicates) and copies > _MANY_COPIES * kept:
        source.reading.doubt = (
            f"{copies:,} of {kept:,} fragments ({copies / kept:.0%}) that are unmarked "
            "duplicates, and were counted. Mark them, or give epip count `drop_duplicates`"
        )


def _blocks(
    file: Any, is_atac: bool | None, barcodes: bool, dropped: Counter[str]
) -> Iterator[pl.DataFrame]:
    """With `kind`, which tells pairs and each strand's single reads apart."""
    names = pl.Series("chrom", [canonical(name) for name in file.references], pl.String)
    rows: list[_Row] = []
    for read in file.fetch(until_eof=True):
        if (flag := read.flag) & _UNCOUNTED:
            continue
        if fault := _fault(read, flag):
            dropped[fault] += 1
            continue
        shifts = flag & _PAIRED if is_atac is None else is_atac
        barcode = read.get_tag("CB") if barcodes and read.has_tag("CB") else None
        kind = flag & _PAIRED or flag & _REVERSE
        rows.append((read.reference_id, *_span(read, flag, bool(shifts)), barcode, kind))
        if len(rows) == _READS_AT_ONCE:
            yield _frame(rows, names)
            rows = []
    yield _frame(rows, names)


def _nothing_left(source: Source, dropped: Counter[str]) -> EpipError:
    if not dropped:
        return input_error(source, "its reads are not aligned", "Give the aligner's output")
    reasons = ", ".join(f"{count:,} {what}" for what, count in dropped.most_common())
    problem = f"all {dropped.total():,} of its pairs or reads were left out: {reasons}"
    remedy = "Check the aligner's flags and qualities, or give the fragments as BED or BEDPE"
    return input_error(source, problem, remedy)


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


def _frame(rows: list[_Row], names: pl.Series) -> pl.DataFrame:
    schema = {"chrom": pl.Int64, "start": pl.Int64, "end": pl.Int64, "barcode": pl.String}
    frame = pl.DataFrame(rows, schema | {"kind": pl.Int8}, orient="row")
    return frame.with_columns(names.gather(frame["chrom"]))


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    pysam, kind = import_extra("pysam", "reads"), alignment_format(source)
    pysam.set_verbosity(0)
    options = _CRAM_OPTIONS if kind == "CRAM" else None
    with (
        source.blamed_for(OSError, ValueError, kind=f"{kind} file"),
        pysam.AlignmentFile(source.seekable_path(), format_options=options, check_sq=False) as file,
    ):
        if not file.references:
            raise _nothing_left(source, Counter())
        yield file
