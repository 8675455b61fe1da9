"""Stream a table with a row for each pair, for one sample or many. `predict`, `features` and
`label` differ only in the columns that they add."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from epip.dataset.candidates import PairRule, candidate_pairs
from epip.dataset.dataset import Dataset
from epip.io.output.destination import Destination
from epip.io.output.links import Encoded, Format, public
from epip.io.provenance import Provenance
from epip.methods.model import TARGETS
from epip.pairs import ListedPairs, Pairs
from epip.progress import replay, tracked
from epip.samples.loaded import LoadedSample
from epip.samples.sample import Sample

Block = tuple[pl.DataFrame, Encoded]
Summaries = dict[str, dict[str, Any]]
# Up to this many samples are all read before the first is scored, so that a bad file shows at once.
_CHECKED_UP_FRONT = 16
_USERS_OWN = ("gene", "gene_id")


class Columns(Protocol):
    """What a command adds to the pairs."""

    @property
    def pair_rule(self) -> PairRule: ...

    def for_sample(
        self, dataset: Dataset, sample: LoadedSample
    ) -> Callable[[Pairs], pl.DataFrame]: ...


@dataclass(frozen=True)
class TableJob:
    dataset: Dataset
    columns: Columns
    form: Format | None
    """None keeps the blocks as frames."""
    command: str
    options: Mapping[str, Any]
    model_checksum: str | None = None
    is_gated: bool = False
    """Whether `columns` passes over most pairs."""

    def for_cluster(self) -> "TableJob":
        """A task takes one of the cluster's threads."""
        return replace(self, dataset=self.dataset.on_one_thread())

    def blocks(self, sample: LoadedSample, summaries: Summaries) -> Iterator[Block]:
        """The sample's table in order. Its summary is filed when the last block has gone."""
        pairs = candidate_pairs(self.dataset, sample, self.columns.pair_rule)
        describe = self.columns.for_sample(self.dataset, sample)
        work = self.dataset.workers.map

        def finish(table: pl.DataFrame) -> Block:
            return table.clear(), table if self.form is None else self.form.encode(table)

        def process(block: Pairs) -> tuple[Counter[str], Block]:
            table = describe(block)
            return _tally(len(block), table), finish(table)

        if isinstance(pairs, ListedPairs):
            tables = tracked(work(describe, pairs.blocks()), sample.name, pairs.block_count)
            table = pl.concat(tables)[pairs.restore]
            results = iter([(_tally(len(table), table), finish(self._with_carried(table)))])
        else:
            pairs = pairs.for_gating() if self.is_gated else pairs
            results = tracked(work(process, pairs.blocks()), sample.name, pairs.block_count)
        counts = Counter[str]()
        for tally, block in results:
            counts.update(tally)
            yield block
        calls = "".join(
            f"; {count:,} called by {name}" for name, count in counts.items() if name in TARGETS
        )
        sample.journal.note(f"{counts['pairs']:,} pairs, {counts['rows']:,} in the result{calls}")
        summaries[sample.name] = {**sample.journal.summary(), **counts}

    def record(
        self, summaries: Summaries, samples: Sequence[Sample] | None = None
    ) -> dict[str, Any]:
        return {**self.provenance(samples).record(), "samples": summaries}

    def provenance(self, samples: Sequence[Sample] | None = None) -> Provenance:
        options = {**self.options, "format": self.form and self.form.suffix[1:]}
        return self.dataset.provenance(self.command, options, self.model_checksum, samples)

    def fingerprint(self, sample: str) -> str:
        return self.provenance([self._by_name[sample]]).fingerprint()

    def write(self, sample: str, path: Path, quiet: bool) -> Mapping[str, Any]:
        """One sample to a file of its own."""
        assert self.form is not None
        summaries: Summaries = {}
        files = self._by_name[sample]
        # Checksums are taken first, so a file that changes during the run is not taken as done.
        record = self.record(summaries, [files])
        blocks = self.blocks(self.dataset.load(files, quiet=quiet), summaries)
        Destination(path).write(self.form, blocks, lambda: record)
        return summaries[sample]

    @cached_property
    def _by_name(self) -> dict[str, Sample]:
        return {sample.name: sample for sample in self.dataset.samples}

    def _with_carried(self, table: pl.DataFrame) -> pl.DataFrame:
        """The user's columns follow ours. One that clashes is renamed, unless it names the gene."""
        assert self.dataset.pairs is not None
        carried, taken = (
            self.dataset.pairs.carried,
            {*table.columns, *self.dataset.pairs.carried.columns},
        )
        table = table.with_columns(self.dataset.pairs.pairs["tss"])
        for column in carried:
            name = column.name
            if name in table.columns and name not in _USERS_OWN:
                while name in taken:
                    name += "_input"
                taken.add(name)
            table = table.with_columns(column.alias(name))
        return table


def _tally(pairs: int, table: pl.DataFrame) -> Counter[str]:
    calls = {
        name: int(table[f"{name}_call"].sum()) for name in TARGETS[::-1] if f"{name}_call" in table
    }
    return Counter({"pairs": pairs, "rows": len(table), **calls})


def stream_table(
    job: TableJob, samples: Sequence[Sample], destination: Destination
) -> pl.DataFrame:
    """The table itself or, if it went to a destination, the number of pairs and rows by sample."""
    summaries: Summaries = {}
    blocks = _all_blocks(job, samples, summaries)
    if job.form is None:
        return public(pl.concat(table for _, table in blocks if isinstance(table, pl.DataFrame)))
    destination.write(job.form, blocks, lambda: job.record(summaries))
    return pl.DataFrame(
        {"sample": name, "pairs": s["pairs"], "rows": s["rows"]} for name, s in summaries.items()
    )


def _all_blocks(job: TableJob, samples: Sequence[Sample], summaries: Summaries) -> Iterator[Block]:
    workers = job.dataset.workers
    if workers.scheduler is None:
        loaded: Iterable[LoadedSample] = map(job.dataset.load, samples)
        if len(samples) <= _CHECKED_UP_FRONT:
            loaded = list(loaded)
        for sample in loaded:
            yield from job.blocks(replace(sample), summaries)  # A copy, so its caches do not stay.
        return
    results = workers.on_cluster(_whole_sample, job.for_cluster(), samples)
    for blocks, summary in tracked(results, "samples", len(samples)):
        summaries |= summary
        for name, facts in summary.items():
            replay(name, facts["notes"])
        yield from blocks


def _whole_sample(job: TableJob, sample: Sample) -> tuple[list[Block], Summaries]:
    summaries: Summaries = {}
    return list(job.blocks(job.dataset.load(sample, quiet=True), summaries)), summaries
