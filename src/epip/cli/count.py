from typing import Annotated

import epip
from epip.cli.options import Columns, Output, column_roles, destination, option


def count(
    *files: Annotated[
        str,
        option(
            "BAM, CRAM, tagAlign, 10x fragments, bigWig or bedGraph; h5ad, h5mu, 10x h5 or a "
            "matrix folder.",
            metavar="FILE",
        ),
    ],
    peaks: Annotated[
        str | None, option("The regions to count on; by default, a matrix's own.", metavar="FILE")
    ] = None,
    groups: Annotated[
        str | None,
        option(
            "A table headed barcode, group; or a column of the cells' annotation, or two for "
            "group and donor.",
            metavar="FILE|COLUMN[,COLUMN]",
        ),
    ] = None,
    assay: Annotated[
        str | None,
        option(
            "What the files measure. Only ATAC is shifted; by default, all pairs are.",
            metavar="NAME",
        ),
    ] = None,
    drop_duplicates: Annotated[
        bool, option("Count a BAM's fragments with the same ends and cell once, marked or not.")
    ] = False,
    column: Columns = (),
    output: Output = None,
    threads: Annotated[int | None, option("Cores to use; by default, all.")] = None,
) -> None:
    """Count reads, fragments or cells on peaks, for predict and compare to read."""
    epip.count(
        files,
        peaks=peaks,
        groups=groups,
        assay=assay,
        drop_duplicates=drop_duplicates,
        columns=column_roles(column),
        output=destination(output),
        threads=threads,
    )
