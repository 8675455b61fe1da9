"""The inputs of a command, read and checked."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Unpack

import polars as pl

from epip.dataset.inputs import Choices, InputKeywords, Inputs
from epip.dataset.reference import built_in_sources, read_reference
from epip.dataset.samples import chosen_samples, find_samples
from epip.errors import EpipError, some
from epip.execution.workers import Workers, available_cores, bind_libraries
from epip.genome.assemblies import standard_name
from epip.genome.gene_types import ALL, of_types
from epip.genome.manifest import references
from epip.genome.reference import Reference
from epip.intervals.overlaps import PLACE
from epip.io.formats.pair_table import PairTable, read_pair_table
from epip.io.formats.regions import read_region_columns, read_regions
from epip.io.output.destination import Destination, Output
from epip.io.provenance import Provenance
from epip.io.source import Input, Source
from epip.io.tables.choices import check_headings
from epip.progress import Journal, log
from epip.samples import catalogue
from epip.samples.assays import ROLES
from epip.samples.checks import check_regions, check_release
from epip.samples.grouping import Grouping
from epip.samples.loaded import LoadedSample, load_sample
from epip.samples.sample import Sample

_FILES = (
    *("genes", "samples", "enhancers", "pairs", "chrom_sizes"),
    *("ctcf_motifs", "fasta", "panel", "synteny"),
)
# The arguments that some commands have no use for.
_OPTIONAL = (
    *("max_distance", "min_distance", "activity_filter", "gene_types"),
    *("ctcf_motifs", "fasta", "panel", "synteny", "scheduler"),
)
_SETTINGS = ("max_distance", "min_distance", "activity_filter", "assembly_check")


class Dataset:
    """Genes, samples and reference data, read and checked once, for use in many calls.

    It takes the fields of `epip.Inputs`, and any function takes it as `dataset`:

        liver = epip.Dataset(genes="genes.gtf", tracks={"ATAC": "liver.narrowPeak"})
        links = epip.predict(dataset=liver)
        why = epip.explain("ALB", dataset=liver, max_distance=100_000)

    Every sample is held in memory, but for contact matrices.
    """

    inputs: Inputs
    reference: Reference
    samples: tuple[Sample, ...]
    enhancers: pl.DataFrame | None = None
    pairs: PairTable | None = None
    chosen_genes: pl.Series
    """Which of the reference's genes are of the types to link."""
    workers: Workers

    def __init__(self, **inputs: Unpack[InputKeywords]) -> None:
        self._read_shared(Inputs.of(inputs))
        for _, source in self.sources():
            _ = source.sha256  # Provenance must name the bytes that were read, not later ones.
        self._held = {sample.name: self.load(sample) for sample in self.samples}

    @classmethod
    def open(
        cls, dataset: "Dataset | None", keywords: InputKeywords, *, takes_pairs: bool = True
    ) -> "Dataset":
        """The dataset of one call. Unless one is given, samples are read as they are needed."""
        inputs = Inputs.of(keywords)
        opened = dataset and dataset._choosing(keywords)
        if not takes_pairs and (opened.inputs if opened else inputs).pairs is not None:
            raise EpipError(
                "This command finds its own pairs. Leave out `pairs`, or give `enhancers`."
            )
        return opened or _ForOneCall(inputs)

    def __repr__(self) -> str:
        names = some([sample.name for sample in self.samples])
        return f"<epip.Dataset of {names}; {len(self.reference.genes):,} genes>"

    def using(self, command: str, used: Collection[str]) -> "Dataset":
        """Read only these roles of files, and warn once of whatever else was given."""
        check_headings(self.inputs.roles, (source for _, source in self.sources()))
        unused = [f"`{name}`" for name in self.inputs.given() if name in {*_OPTIONAL} - {*used}]
        owners = defaultdict(list)
        for sample in self.samples:
            for role in sample.files if not sample.is_built_in else ():
                if role not in used:
                    owners[role].append(sample.name)
        for role, names in owners.items():
            whose = f" of {some(names)}" * (len(self.samples) > 1)
            unused.append(f"the {role} track{whose}")
        if unused:
            log.warning("%s does not use %s", command, "; ".join(unused))
        return self._with(_roles=frozenset(used))

    def load(self, sample: Sample, *, quiet: bool = False) -> LoadedSample:
        """The sample's files, with a journal of its own."""
        if (held := self._held.get(sample.name)) is not None:
            loaded, journal = (
                held.with_only(self._roles),
                replace(deepcopy(held.journal), quiet=quiet),
            )
        else:
            files = {role: found for role, found in sample.files.items() if role in self._roles}
            journal, check = Journal(sample.name, quiet=quiet), self.inputs.assembly_check
            loaded = load_sample(
                replace(sample, files=files),
                self.reference,
                self.workers,
                journal,
                check,
                self.enhancers,
            )
        return replace(
            loaded,
            journal=journal,
            workers=self.workers,
            activity_filter=self.inputs.activity_filter,
        )

    def on_one_thread(self) -> "Dataset":
        """For a task that has one of a pool's or a cluster's threads."""
        return self._with(workers=Workers())

    def with_samples(self, samples: Iterable[Sample]) -> "Dataset":
        return self._with(samples=tuple(samples))

    def also_reading(self, role: str, given: Input) -> "Dataset":
        return self._with(_files={**self._files, role: Source.of(given, self.inputs.roles)})

    def file(self, role: str) -> Source | None:
        return self._files.get(role)

    def enhancer_columns(self) -> pl.DataFrame | None:
        """Every column of the argument `enhancers`."""
        return None if self.enhancers is None else read_region_columns(self._files["enhancers"])

    def destination(self, output: Output, also_read: Iterable[Source] = ()) -> Destination:
        return Destination.of(output, [*(source for _, source in self.sources()), *also_read])

    def sources(self, samples: Iterable[Sample] | None = None) -> Iterator[tuple[str, Source]]:
        yield from self._files.items()
        for species in self.reference.synteny:
            yield from (("synteny data", source) for source in species.sources)
        for sample in self.samples if samples is None else samples:
            for role, files in sample.files.items():
                yield from ((f"{sample.name}: {role}", source) for source in files)

    def provenance(
        self,
        command: str,
        options: Mapping[str, Any],
        model: str | None = None,
        samples: Sequence[Sample] | None = None,
    ) -> Provenance:
        names = [sample.name for sample in samples or self.samples]
        settings = {name: getattr(self.inputs, name) for name in _SETTINGS}
        settings |= {"assembly": self.reference.assembly_name, "gene_types": self.inputs.types}
        settings["references"] = references().version
        settings |= {"columns": dict(self.inputs.roles.headings)} if self.inputs.roles else {}
        if (
            isinstance(groups := self.inputs.groups, str | list | tuple)
            and "groups" not in self._files
        ):
            settings["groups"] = groups
        # Editing one sample's row of a sheet must not make the others look changed.
        entries = (
            source.entry(role) | (source.reading.facts() if role in self._files else {})
            for role, source in self.sources(samples)
            if role != "samples" or not samples
        )
        return Provenance(command, {"samples": names, **settings, **options}, tuple(entries), model)

    def _read_shared(self, inputs: Inputs) -> None:
        if inputs.threads is not None:
            bind_libraries(inputs.threads)
        files = _sources(inputs, _FILES)
        grouping = Grouping.of(inputs.groups, inputs.roles)
        samples = find_samples(inputs, files.get("samples"), grouping)
        files |= {"groups": grouping.table} if grouping.table else {}
        if any(sample.is_built_in for sample in samples):
            if standard_name(inputs.assembly or "hg19") != "hg19":
                raise EpipError(f"The built-in samples are on hg19, not {inputs.assembly}.")
            inputs = replace(inputs, assembly="hg19")
            if not files.keys() & {"enhancers", "pairs"}:
                samples = list(map(catalogue.with_default_enhancers, samples))
        self.samples, self._files = tuple(samples), files
        self._roles: Collection[str] = ROLES
        self._held = {}
        self.reference = read_reference(files, inputs.assembly, samples)
        self._files = files | built_in_sources(self.reference, has_genes="genes" in files)
        self._set_choices(inputs, files)

    def _set_choices(self, inputs: Inputs, files: Mapping[str, Source]) -> None:
        self.inputs = inputs
        self.chosen_genes = of_types(self.reference.genes, inputs.types)
        if (
            inputs.types
            and ALL not in inputs.types
            and not self.reference.genes["gene_type"].count()
        ):
            log.warning("`gene_types` is not used: the annotation gives no types")
        self.workers = Workers(inputs.threads or available_cores(), inputs.scheduler)
        if "enhancers" in files:
            self.enhancers = read_regions(files["enhancers"])
            check_regions(files["enhancers"], self.enhancers, self.reference)
            if inputs.assembly_check:
                check_release(files["enhancers"], self.enhancers, self.reference)
        if "pairs" in files:
            self.pairs = read_pair_table(files["pairs"])
            spans = self.pairs.pairs.with_columns(end=pl.max_horizontal("end", "tss"))
            check_regions(files["pairs"], spans, self.reference)
            if inputs.assembly_check:
                check_release(files["pairs"], self.pairs.pairs.unique(PLACE), self.reference)
        for role, source in files.items():
            if role != "samples" or source.reading.unused:
                Journal(role).read(source)

    def _choosing(self, keywords: Mapping[str, Any]) -> "Dataset":
        if fixed := keywords.keys() - Choices.__annotations__.keys():
            raise EpipError(f"`{min(fixed)}` is part of the `dataset`. Make another to change it.")
        chosen = self.with_samples(chosen_samples(self.samples, Inputs.of(keywords).names))
        places = dict.fromkeys(("enhancers", "pairs"))
        if replaces_places := bool(keywords.keys() & places):
            kept = {role: source for role, source in self._files.items() if role not in places}
            chosen = chosen._with(_files=kept, **places)
            keywords = {**places, **keywords}
        inputs = Inputs.of({**vars(self.inputs), **keywords})
        files = _sources(inputs, places) if replaces_places else {}
        chosen._files = {**chosen._files, **files}
        chosen._set_choices(inputs, files)
        if replaces_places:  # Reads and coverage may have been measured at the earlier enhancers.
            chosen._held = {n: held for n, held in self._held.items() if not held.is_measured}
        return chosen

    def _with(self, **changes: object) -> "Dataset":
        changed = copy(self)
        vars(changed).update(changes)
        return changed


class _ForOneCall(Dataset):
    """Holds no sample, so that memory does not follow their number."""

    def __init__(self, inputs: Inputs) -> None:
        self._read_shared(inputs)


def _sources(inputs: Inputs, roles: Iterable[str]) -> dict[str, Source]:
    given = {role: getattr(inputs, role) for role in roles}
    return {role: Source.of(file, inputs.roles) for role, file in given.items() if file is not None}
