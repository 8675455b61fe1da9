"""Derive chromosomes' lengths and accessions from bioframe's copy of the assembly reports."""

import json
import re
from pathlib import Path

import bioframe

import epip

_PACKAGE = Path(epip.__file__).parent
_MAMMALS = ("hg19", "hg38", "hs1", "mm9", "mm10", "mm39")
_OTHERS = ("danRer10", "danRer11", "dm3", "dm6", "ce10", "ce11", "sacCer3")
_WITH_ACCESSIONS = ("hg19", "hg38", "hs1", "mm10", "mm39", "danRer11", "dm6", "ce11", "sacCer3")


def main() -> None:
    sizes = {
        name: bioframe.assembly_info(name).chromsizes.drop("chrM", errors="ignore").to_dict()
        for name in (*_MAMMALS, *_OTHERS)
    }
    lines = (f"{json.dumps(name)}: {json.dumps(own)}" for name, own in sizes.items())
    (_PACKAGE / "genome/sizes.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    accessions = {
        alias: chrom
        for name in _WITH_ACCESSIONS
        for alias, chrom in bioframe.assembly_info(
            name, roles="all", units="all"
        ).alias_dict.items()
        if re.fullmatch(r"[A-Z]{2}_?\d{6,9}\.\d+", alias)
    }
    (_PACKAGE / "intervals/accessions.json").write_text(json.dumps(accessions) + "\n")


if __name__ == "__main__":
    main()
