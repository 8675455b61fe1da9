"""From the arguments that name samples to a list of them."""

from collections.abc import Sequence
from dataclasses import replace

from epip.dataset.inputs import Inputs
from epip.errors import EpipError, unknown
from epip.io.formats.cell_matrices import is_cell_matrix
from epip.io.source import Source, sources_of
from epip.samples import catalogue
from epip.samples.assays import SIGNAL_ROLES, parse_role
from epip.samples.columns import cluster_samples, with_signal_column
from epip.samples.grouping import Grouping
from epip.samples.pseudobulk import cell_samples
from epip.samples.sample import Sample, name_key
from epip.samples.sheet import is_sheet, read_folder, read_sheet


def find_samples(inputs: Inputs, sheet: Source | None, grouping: Grouping) -> list[Sample]:
    names = list({name_key(name): name for name in inputs.names}.values())
    signal = inputs.signal_column or inputs.roles.get("signal") or None
    files = [
        (parse_role(role), source)
        for role, given in (inputs.tracks or {}).items()
        for source in sources_of(given, inputs.roles)
    ]
    if sheet is not None and (is_cell_matrix(sheet) or not is_sheet(sheet)):
        files = [("ATAC", sheet)]
    is_of_cells = any(role in SIGNAL_ROLES and is_cell_matrix(source) for role, source in files)
    if grouping and not is_of_cells:
        raise EpipError(
            "`groups` is for a matrix of cells. To group fragments or reads, run epip count first."
        )
    if is_of_cells:
        samples = cell_samples(files, grouping)
        return chosen_samples(samples, names) if grouping else _renamed(samples[0], names)
    if files:
        return _from_tracks(files, names, signal, is_table=sheet is not None)
    samples = (
        _from_folder(inputs, names) if sheet is None else chosen_samples(read_sheet(sheet), names)
    )
    return samples if signal is None else with_signal_column(samples, signal)


def _from_folder(inputs: Inputs, names: list[str]) -> list[Sample]:
    """Or from the catalogue."""
    found = [] if inputs.folder is None else read_folder(Source.of(inputs.folder, inputs.roles))
    if not names and not found:
        if inputs.enhancers is None and inputs.pairs is None:
            raise EpipError(
                "Give a sample: `tracks={'ATAC': 'peaks.narrowPeak'}`, "
                "`samples`, `folder` or `cells`."
            )
        return [Sample.of("sample", [])]
    own = {name_key(sample.name) for sample in found}
    built_in = [name for name in names if name_key(name) not in own]
    extra = [catalogue.sample(name, also=[sample.name for sample in found]) for name in built_in]
    renamed = dict(zip(built_in, (sample.name for sample in extra), strict=True))
    return chosen_samples([*found, *extra], [renamed.get(name, name) for name in names])


def _from_tracks(
    files: list[tuple[str, Source]], names: list[str], column: str | None, is_table: bool
) -> list[Sample]:
    """`is_table` says that the one file was given as `samples`."""
    clusters = cluster_samples(files, column, required=is_table)
    if len(clusters) > 1 or is_table:
        return chosen_samples(clusters, names)
    samples = _renamed(Sample.of("sample", files), names)
    return samples if column is None else with_signal_column(samples, column)


def _renamed(sample: Sample, names: list[str]) -> list[Sample]:
    if len(names) > 1:
        raise EpipError(
            "`tracks` describes one sample, so `cells` takes one name. Use `samples` for more."
        )
    return [replace(sample, name=Sample.of(names[0], []).name) if names else sample]


def chosen_samples(samples: Sequence[Sample], names: list[str]) -> list[Sample]:
    """A name is a sample's, or stands for all the samples of a condition."""
    by_key = {name_key(sample.name): sample for sample in samples}
    chosen: dict[str, Sample] = {}
    for name in names:
        key = name_key(name)
        named = [s for s in samples if name_key(s.condition or "") == key]
        if not named and key not in by_key:
            raise unknown("sample", name, (sample.name for sample in samples))
        chosen |= {sample.name: sample for sample in named or [by_key[key]]}
    return list(chosen.values()) or list(samples)
