"""Show the arguments that the library's messages name as the options that set them."""

import re
import shlex
from ast import literal_eval
from contextlib import suppress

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
    "columns": "--column",
    "activity_filter": "--no-activity-filter",
    "assembly_check": "--no-assembly-check",
}
_REGULAR = (
    *("samples", "pairs", "assembly", "min_distance", "ctcf_motifs", "fasta", "panel", "synteny"),
    *("threads", "scheduler", "model", "format", "enhancer", "labels", "cutoffs", "resolution"),
    *("normalization", "split", "folds", "repeats", "test_cutoffs", "external", "specific"),
    *("trees", "orders", "gene_types", "up_in", "differential_peaks", "differential_genes"),
    *("signal_column", "groups", "peaks", "assay", "per_gene", "per_sample"),
    *("variants_assembly", "chain", "drop_duplicates", "fdr", "min_fold"),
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
    if name == "columns":
        with suppress(SyntaxError, ValueError, AttributeError):  # A file's text can look like this.
            ((role, heading),) = literal_eval(value).items()
            return f"--column {shlex.quote(f'{role}={heading}')}"
    return OPTIONS[name] + " " + re.sub(r"""['"{}]""", "", value).replace(": ", "=")
