"""From the arguments that name samples to a list of them."""

from collections.abc import Sequence

from epip.dataset.inputs import Inputs, TrackFiles
from epip.errors import EpipError, input_error, unknown
from epip.io.source import Source
from epip.samples import catalogue
from epip.samples.assays import ACCESSIBILITY, parse_role
from epip.samples.sample import Sample, name_key
from epip.samples.sheet import cluster_samples, read_folder, read_sheet


def find_samples(inputs: Inputs, sheet: Source | None) -> list[Sample]:
    names = list({name_key(name): name for name in inputs.names}.values())
    if inputs.tracks:
        return _from_tracks(inputs.tracks, names)
    if sheet is not None:
        return chosen_samples(read_sheet(sheet), names)
    found = [] if inputs.folder is None else read_folder(Source.of(inputs.folder))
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


def _from_tracks(tracks: TrackFiles, names: list[str]) -> list[Sample]:
    files = [
        (parse_role(role), Source.of(file))
        for role, given in tracks.items()
        for file in (
            given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
        )
    ]
    for role, source in files:
        if role in ACCESSIBILITY and len(clusters := cluster_samples(source, role)) > 1:
            if len(files) > 1:
                raise input_error(
                    source, "this is a table of several clusters", "Give it as the only track"
                )
            return chosen_samples(clusters, names)
    if len(names) > 1:
        raise EpipError(
            "`tracks` describes one sample, so `cells` takes one name. Use `samples` for more."
        )
    return [Sample.of(names[0] if names else "sample", files)]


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
