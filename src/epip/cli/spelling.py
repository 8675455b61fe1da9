"""Show the arguments that the library's messages name as the options that set them."""

import re

_ARGUMENT = re.compile(r"`(\w+)(?:=([^`]+))?`")
_IRREGULAR = {
    "genes": "-g",
    "enhancers": "-e",
    "cells": "-c",
    "folder": "-f",
    "output": "-o",
    "max_distance": "-d",
    "tracks": "--track",
    "methods": "--method",
    "activity_filter": "--no-activity-filter",
    "assembly_check": "--no-assembly-check",
}
_REGULAR = (
    *("samples", "pairs", "assembly", "min_distance", "ctcf_motifs", "fasta", "panel", "synteny"),
    *("threads", "scheduler", "model", "format", "enhancer", "labels", "cutoffs", "resolution"),
    *("normalization", "split", "folds", "repeats", "test_cutoffs", "external", "specific"),
    *("trees", "orders", "gene_types", "up_in", "differential_peaks", "differential_genes"),
    *("signal_column", "groups", "peaks", "assay", "per_gene", "per_sample"),
)
OPTIONS = {name: "--" + name.replace("_", "-") for name in _REGULAR} | _IRREGULAR


def with_options(message: str) -> str:
    return _ARGUMENT.sub(_option, message)


def _option(argument: re.Match[str]) -> str:
    name, value = argument.groups()
    if name not in OPTIONS:
        return argument[0]
    if value in (None, "False"):
        return OPTIONS[name]
    return OPTIONS[name] + " " + re.sub(r"""['"{}]""", "", value).replace(": ", "=")
