"""Samples from the columns of a table of peaks, and the user's choice among those."""

from collections.abc import Sequence
from dataclasses import replace

from epip.errors import EpipError, input_error, shorten
from epip.io.formats.bigfiles import is_big, is_bigwig
from epip.io.formats.regions import RegionTable
from epip.io.formats.signal import choice_needed, chosen_column, named_column, offer_of
from epip.io.source import Source
from epip.samples.assays import SIGNAL_ROLES
from epip.samples.clusters import check_clusters
from epip.samples.sample import Sample, name_key


def cluster_samples(
    files: Sequence[tuple[str, Source]], chosen: str | None, required: bool = False
) -> list[Sample]:
    """One for each column of the files that are tables of samples. All share the other files."""
    tables = {
        source: _sample_columns(source, chosen, required)
        for role, source in files
        if role in SIGNAL_ROLES
    }
    tables = {s: names for s, names in tables.items() if len(names) > (0 if required else 1)}
    if not tables:
        return []
    (first, names), *others = tables.items()
    for source, theirs in others:
        if set(map(name_key, theirs)) != set(map(name_key, names)):
            problem = f"its samples differ from those of {first}"
            raise input_error(
                source, problem, "List the files in a sheet, with its column `column`"
            )
    if lone := [s for role, s in files if role in SIGNAL_ROLES and s not in tables]:
        problem = f"this is a table of several clusters, but {lone[0]} is one sample's"
        raise input_error(first, problem, "Choose one with `signal_column`, or write a sheet")

    def of_sample(source: Source, name: str) -> Source:
        if source not in tables:
            return source.afresh()
        column = next(c for c in tables[source] if name_key(c) == name_key(name))
        return replace(source, column=column, columns=tuple(tables[source])).afresh()

    if len(names) > 1:
        check_clusters(replace(first, columns=tuple(names)))
    return [Sample.of(name, [(role, of_sample(s, name)) for role, s in files]) for name in names]


def with_signal_column(samples: Sequence[Sample], name: str) -> list[Sample]:
    """The choice applies to the files that need one; if none does, to all that have the column."""
    sources = (
        s for sample in samples for a in sample.assays for s in sample.files[a] if not s.column
    )
    opened = {
        s: found for s in dict.fromkeys(sources) if (found := _peek(s)) and not found.holds_reads
    }
    having = {s: found for s, found in opened.items() if chosen_column(found, name) is not None}
    if not having:
        for found in opened.values():
            named_column(found, name)
        raise EpipError(f"`signal_column` is {shorten(name)}, but no file of peaks has columns.")
    needing = {s for s, found in having.items() if not offer_of(found).signals} or set(having)

    def chosen(source: Source) -> Source:
        if source not in needing:
            return source
        # Beside the other samples' columns, a table shows where its background ends.
        others = tuple(offer_of(having[source]).samples)
        return replace(source, column=name, columns=others if name in others else ())

    return [
        replace(
            sample,
            files={
                role: tuple(map(chosen, files)) if role in SIGNAL_ROLES else files
                for role, files in sample.files.items()
            },
            batches={chosen(source): batch for source, batch in sample.batches.items()},
            size_factors={chosen(source): size for source, size in sample.size_factors.items()},
        )
        for sample in samples
    ]


def _peek(source: Source) -> RegionTable | None:
    return RegionTable.peek(source) or (
        RegionTable.read(source.afresh()) if is_big(source) and not is_bigwig(source) else None
    )


def _sample_columns(source: Source, chosen: str | None, required: bool) -> list[str]:
    if (found := RegionTable.peek(source)) is None:
        return []
    if chosen is not None:
        is_one = chosen_column(found, chosen) is not None
        names = [chosen] if is_one else [name.strip() for name in chosen.split(",")]
        for name in names if len(names) > 1 else ():
            named_column(found, name)
    else:
        offer = offer_of(found)
        names = list(offer.samples)
        if required and not names:
            if offer.undecided:
                raise choice_needed(found, offer)
            problem = "this is one sample's peaks or reads, not a sheet or a table of samples"
            raise input_error(source, problem, "Give it as in `tracks={'ATAC': 'peaks.bed'}`")
    if len(set(map(name_key, names))) < len(names):
        raise input_error(source, "two clusters have the same name", "Rename one")
    return names
