"""Rewrite the package's list of downloads from the data folder's SOURCES.tsv."""

import json
import re
from collections import defaultdict
from pathlib import Path

import polars as pl

from epip.samples import catalogue

CATALOGUE = Path(catalogue.__file__).with_name("catalogue.json")


def main() -> None:
    sources = pl.read_csv(catalogue.data_folder() / "SOURCES.tsv", separator="\t")
    downloads, converted = defaultdict(dict), {}
    for path, stored, _, url, sha256 in sources.iter_rows():
        if not sha256:
            converted[path] = url
            continue
        base, at = re.fullmatch(r"(.+?/[0-9a-f]{40}/)(.+)", url).groups()
        downloads[base][path] = {"at": at, "sha256": sha256}
        if stored == "gzipped":
            downloads[base][path]["gzip"] = True
    samples = catalogue.sample_files()
    text = json.dumps(
        {"downloads": downloads, "converted_from": converted, "samples": samples}, indent=1
    )
    # One download a line keeps changes readable.
    text = re.sub(r'\{\s+"at"[^}]+\}', lambda entry: json.dumps(json.loads(entry[0])), text)
    CATALOGUE.write_text(text + "\n")


if __name__ == "__main__":
    main()
