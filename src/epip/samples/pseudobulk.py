"""Samples straight from a matrix of cells, and the sheet that lists a table's counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from epip.errors import input_error
from epip.io.formats.cell_matrices import is_cell_matrix
from epip.io.source import Source
from epip.progress import Journal
from epip.samples.assays import SIGNAL_ROLES
from epip.samples.counting import Counts, count_files
from epip.samples.grouping import Grouping
from epip.samples.sample import Sample


def cell_samples(files: Sequence[tuple[str, Source]], grouping: Grouping) -> list[Sample]:
    """One for each group, with its expression if there is matched RNA."""
    counted = [(r, s) for r, s in files if r in (*SIGNAL_ROLES, "expression") and is_cell_matrix(s)]
    others = [file for file in files if file not in counted]
    assay, first = next(file for file in counted if file[0] in SIGNAL_ROLES)
    if any(role in SIGNAL_ROLES for role, _ in others) or {r for r, _ in counted} - {
        assay,
        "expression",
    }:
        problem = "a matrix of cells cannot be joined with other assays here"
        raise input_error(first, problem, "Run epip count, and list its table in a sheet")
    counts = count_files([source for _, source in counted], None, grouping, Journal("cells"))

    def held(table: pl.DataFrame) -> Source:
        return replace(Source.of_frame(table), name=first.name, path=first.path)

    columns, batches = tuple(counts.groups), _batches(counts)
    table = replace(held(counts.peaks), columns=columns)
    genes = None if counts.expression is None else held(counts.expression)
    samples = []
    for name, group in counts.groups.items():
        own = [(assay, peaks := replace(table, column=name).afresh())]
        if genes is not None and name in counts.with_expression:
            own.append(("expression", replace(genes, column=name).afresh()))
        sample = Sample.of(name if grouping else "sample", [*own, *others])
        if group.donor is not None:
            sample = replace(
                sample, condition=group.name, batches={peaks: group.donor} if batches else {}
            )
        samples.append(sample)
    return samples


def sheet_of(counts: Counts, assay: str, peaks_file: str, genes_file: str) -> pl.DataFrame:
    """Donors are replicates of their group and, where groups share them, batches."""
    rows = []
    for name, group in counts.groups.items():
        rows.append((name, assay, peaks_file, name, *group))
        if name in counts.with_expression:
            rows.append((name, "expression", genes_file, name, *group))
    headings = ("sample", "assay", "path", "column", "condition", "batch")
    sheet = pl.DataFrame(rows, dict.fromkeys(headings, pl.String), orient="row")
    if sheet["batch"].has_nulls():
        return sheet.drop("condition", "batch")
    return sheet if _batches(counts) else sheet.drop("batch")


def _batches(counts: Counts) -> bool:
    """Whether the donors' effects can be told from the groups'."""
    groups = counts.groups.values()
    factors = [
        np.unique([str(group[at]) for group in groups], return_inverse=True)[1] for at in (0, 1)
    ]
    design = np.column_stack([np.eye(factor.max() + 1)[factor] for factor in factors])
    return bool(np.linalg.matrix_rank(design) == design.shape[1] - 1 < len(groups))
