"""Feed mutated files to epip's own parsers and its model loader: only `EpipError` may come out.

python -m benchmarks.fuzz table --seconds 600
"""

import argparse
import gzip
import io
import random
import time
import zipfile
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import epip
from epip.genome.motifs import scan
from epip.io.formats.annotations import read_motifs, read_named_regions, read_sizes
from epip.io.formats.chain import read_chain
from epip.io.formats.coverage import read_fragments
from epip.io.formats.differential import read_differential_genes, read_differential_peaks
from epip.io.formats.expression import read_expression
from epip.io.formats.genes import read_genes
from epip.io.formats.groups import read_groups
from epip.io.formats.loops import read_loops
from epip.io.formats.matrix_market import matrix_market_entries
from epip.io.formats.pair_table import read_pair_table
from epip.io.formats.peaks import read_peaks, read_sample_columns, sample_columns
from epip.io.formats.rao import RaoFolder
from epip.io.formats.sequence import read_sequences
from epip.io.formats.variants import read_variants
from epip.io.source import Source
from epip.methods.loading import open_model
from epip.samples.sheet import read_sheet

_STORED = Path(__file__).parents[1] / "tests/format_1"
_TOKENS = [
    *(bytes([byte]) for byte in b'\t\n\r ,;|"#.-+=>0\0\xff'),
    *b"NaN inf -1 1e999 1e+05 99999999999999999999 2147483648".split(),
    *b"1,000 1.000 chr track chain null true".split(),
    *"\u0663 \u00a0 \u2028 \ufeff \u00e9 %00 {} $1 ##FASTA".encode().split(b" "),
]
_BED = "chr1\t100\t900\tA\t5\t+\n2\t1500\t2500\tENSG01.1_B\t7\t-\n"


def _pairs(source):
    table = read_pair_table(source)
    return table.has_labels and table.labels()


def _rao(source):
    with TemporaryDirectory() as folder:
        counts, _, vector = source.content.partition(b"//")
        Path(folder, "chr1_5kb.RAWobserved").write_bytes(counts)
        Path(folder, "chr1_5kb.KRnorm").write_bytes(vector)
        RaoFolder(Source.of(folder), None, None).band("chr1", 2_000_000)


def _model(source):
    """A model that loads must also be safe to run."""
    for ensemble in open_model(source).model.targets.values():
        for member in ensemble.members:
            member.forest.predict(np.zeros((len(member.features), 3)))


TARGETS = {
    "table": [
        (
            read_peaks,
            "track "
            "name=x\nchr1\t100\t900\tp\t0\t.\t5.5\t-1\t-1\t9\n2\t50\t70\tq\t0\t.\t2\t-1\t-1\t3\n",
        ),
        (
            read_peaks,
            "#PeakID\tchr\tstart\tend\tstrand\tscore\na\tchr1\t1\t9\t+\t3\nb\tchr1\t11\t19\t+\t4\n",
        ),
        (read_peaks, "chr1 0 10 1.5\nchr1 10 20 2\nchr1 20 30 0\n"),
        (
            lambda s: (
                (names := sample_columns(s)) and read_sample_columns(replace(s, columns=names))
            ),
            'chrom,start,end,"T",B\n1,1,9,0,2\n1,11,19,3,1\n',
        ),
        *((read, _BED) for read in (read_genes, read_motifs, read_named_regions, read_variants)),
        (read_genes, "Title\nchr;start;end;gene;gene_id;strand\n1;5;9;A;E1;+\n1;7;9;B;E2;-\n"),
        (read_sizes, "chr1\t1000\nchr2\t2000\n"),
        (read_expression, "gene;TPM;IDR\nA;0,5;NA\nB;12;0,1\n"),
        (read_loops, "chr1\tx1\tx2\tchr2\ty1\ty2\n1\t0\t5\t1\t20\t25\nX\t0\t5\tX\t20\t25\n"),
        (
            _pairs,
            '"chrom" "start" "end" "tss" "label" "x"\n'
            '"1" "chr1" 1 9 50 TRUE 1.5\n"2" "chr1" 1 9 70 0 2\n',
        ),
        (read_variants, "SNP CHR BP\nrs1 1 100\nrs2 X 7\n"),
        (read_variants, "id,region,cs,pip\n1_100_A_G,r1,1,0.9\nchrX:7,r1,-1,NA\n"),
        (read_variants, "1 rs1 0 100 A G\n0 rs2 0 0 A G\n"),
        (read_peaks, '"","T"\n"chr1-101-900",2.5\n"chr2-51-70",0\n'),
        (read_peaks, "chr start end pval\n1 100 900 1e-9\n2 50 70 0.01\n"),
        (read_peaks, "1 0 90 p . . 10 80 0 1 1 0 -1 -1 -1\n2 0 90 q . . 0 0 0 1 1 0 4 -1 -1\n"),
        (read_expression, "transcript_id,gene_id,TPM\nt1,A,1.5\nt2,A,2\n"),
        (read_loops, "chr1 fragmentMid1 chr2 fragmentMid2 q-value\n1 2500 1 52500 0.01\n"),
        (read_groups, "barcode,group,donor\nAAAC-1,T,d1\nAAAG-1,B,d1\n"),
        (read_differential_peaks, ",log2FoldChange,padj\nchr1:1-90,1.5,0.01\nchr1:100-190,NA,NA\n"),
        (read_differential_genes, "gene,logFC\nA,1.5\nB,NA\n"),
        (
            lambda s: list(read_fragments(s, barcodes=True)),
            "1 5 90 ACGTACGT-1 2\n1 7 60 ACGTACGA-1 1\n",
        ),
        (lambda s: list(matrix_market_entries(s, 2, 3)), "%%MatrixMarket\n3 2 2\n1 1 4\n3 2 1.5\n"),
        (read_sheet, f"sample,assay,path\nA,ATAC,{__file__}\nB,H3k27ac,{__file__}\n"),
    ],
    "gff": [
        (
            read_genes,
            'chr1\ts\tgene\t5\t90\t.\t+\t.\tgene_id "G"; gene_name "A";\n'
            'chr1\ts\texon\t5\t9\t.\t+\t.\tgene_id "G";\n',
        ),
        (
            read_genes,
            "##gff-version "
            "3\n1\ts\tgene\t5\t90\t.\t-\t.\tID=g;Name=A%2C\n"
            "1\ts\tmRNA\t5\t9\t.\t-\t.\tParent=g;tag=MANE Select\n",
        ),
    ],
    "vcf": [
        (
            read_variants,
            "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\n1\t5\trs1\tA\tT\nchrX\t9\t.\tAC\tA\n",
        )
    ],
    "chain": [
        (
            read_chain,
            "chain 9 chr1 999 + 10 99 chr7 900 - 10 85 1\n60 20 5\n9\n\nchain 1 2 99 + 0 5 "
            "3 99 + 0 5 2\n5\n",
        )
    ],
    "rao": [(_rao, "0\t0\t5.0\n0\t5000\t2\n5000\t10000\tNaN\n//1.5\nNaN\n0.7\n")],
    "fasta": [
        (
            lambda s: list(map(scan, read_sequences(s))),
            ">1 x\nACGTNNTGGCCACCAGGG\nGGCGCTAacgt\n>chr2\nAC\n",
        )
    ],
    "model": [(_model, _STORED / "paper.epip"), (_model, _STORED / "boosted.epip")],
}


def mutated(content, draw):
    content = bytearray(content)
    for _ in range(draw.choice([1, 1, 2, 3, 8])):
        at, other = (draw.randrange(len(content) + 1) for _ in range(2))
        width = draw.choice([0, 1, 1, 2, 4, 16, 200])
        content[at : at + width] = draw.choice(
            [
                draw.choice(_TOKENS),
                draw.choice(_TOKENS),
                b"",
                content[other : other + 20],
                draw.randbytes(width),
            ]
        )
    return bytes(content)


def mutated_archive(path, draw):
    """Mostly inside a sound zip, or its checksums would stop nearly every case."""
    if draw.random() < 0.2:
        return mutated(path.read_bytes(), draw)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        victim = draw.choice(old.namelist())
        for name in old.namelist():
            content = old.read(name)
            if name == victim:
                changed = mutated(content, draw)
                content = (
                    changed
                    if name.endswith(".json")
                    else changed[: len(content)].ljust(len(content), b"\0")
                )
            new.writestr(name, content)
    return buffer.getvalue()


def try_case(target, number):
    """True if the case was read, False if it was refused."""
    draw = random.Random(f"{target} {number}")
    read, seed = draw.choice(TARGETS[target])
    content = (
        mutated_archive(seed, draw) if isinstance(seed, Path) else mutated(seed.encode(), draw)
    )
    if draw.random() < 0.04:
        content = mutated(gzip.compress(content, mtime=0), draw)
    try:
        read(Source("fuzzed", content=content))
    except epip.EpipError:
        return False
    except BaseException as error:
        error.add_note(f"case {number} of {target}: {content[:400]!r}")
        raise
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    options = parser.parse_args()
    end, outcomes = time.monotonic() + options.seconds, []
    for number in count(options.first):
        outcomes.append(try_case(options.target, number))
        if time.monotonic() > end:
            break
    print(
        f"{options.target}: {len(outcomes):,} cases, {sum(outcomes):,} read, the rest "
        f"refused; {time.process_time():.0f} CPU seconds"
    )


if __name__ == "__main__":
    main()
