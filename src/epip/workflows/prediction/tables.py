"""Stream a table with a row for each pair, for one sample or many. `predict`, `features` and
`label` differ only in the columns that they add."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import polars as pl

from epip.formats.links import Encoded, Format, public
from epip.model.ensemble import TARGETS
from epip.pairs import ListedPairs, Pairs
from epip.progress import log, tracked
from epip.provenance import Provenance
from epip.samples.sample import Sample
from epip.workflows.runs.evidence import Evidence, candidate_pairs, load_evidence
from epip.workflows.runs.inputs import Run
from epip.workflows.runs.results import Destination
from epip.workflows.runs.workers import Workers

Block = tuple[pl.DataFrame, Encoded]
Summaries = dict[str, dict[str, Any]]
# Up to this many samples are all read before the first is scored, so that a bad file shows at once.
_CHECKED_UP_FRONT = 16
_USERS_OWN = ("gene", "gene_id")


class Columns(Protocol):
    """What a command adds to the pairs."""

    @property
    def method(self) -> str: ...

    def for_sample(self, run: Run, evidence: Evidence) -> Callable[[Pairs], pl.DataFrame]: ...


@dataclass(frozen=True)
class TableJob:
    run: Run
    columns: Columns
    form: Format | None
    """None keeps the blocks as frames."""
    command: str
    options: Mapping[str, Any]
    model_checksum: str | None = None

    def for_cluster(self) -> "TableJob":
        """A task takes one of the cluster's threads."""
        return replace(self, run=replace(self.run, workers=Workers()))

    def blocks(self, evidence: Evidence, summaries: Summaries) -> Iterator[Block]:
        """The sample's table in order. Its summary is filed when the last block has gone."""
        sample = evidence.sample
        pairs = candidate_pairs(self.run, evidence, self.columns.method)
        describe = self.columns.for_sample(self.run, evidence)
        work = self.run.workers.map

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
            results = tracked(work(process, pairs.blocks()), sample.name, pairs.block_count)
        counts = Counter[str]()
        for tally, block in results:
            counts.update(tally)
            yield block
        calls = "".join(
            f"; {count:,} called by {name}" for name, count in counts.items() if name in TARGETS
        )
        evidence.journal.note(f"{counts['pairs']:,} pairs, {counts['rows']:,} in the result{calls}")
        summaries[sample.name] = {**evidence.summary(), **counts}

    def record(
        self, summaries: Summaries, samples: Sequence[Sample] | None = None
    ) -> dict[str, Any]:
        return {**self.provenance(samples).record(), "samples": summaries}

    def provenance(self, samples: Sequence[Sample] | None = None) -> Provenance:
        options = {**self.options, "format": self.form and self.form.suffix[1:]}
        return self.run.provenance(self.command, options, self.model_checksum, samples)

    def _with_carried(self, table: pl.DataFrame) -> pl.DataFrame:
        """The user's columns follow ours. One that clashes is renamed, unless it names the gene."""
        assert self.run.pairs is not None
        carried, taken = self.run.pairs.carried, {*table.columns, *self.run.pairs.carried.columns}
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
    workers = job.run.workers
    if workers.scheduler is None:
        evidences: Iterable[Evidence] = (load_evidence(job.run, sample) for sample in samples)
        if len(samples) <= _CHECKED_UP_FRONT:
            evidences = list(evidences)
        for evidence in evidences:
            yield from job.blocks(
                replace(evidence), summaries
            )  # A copy, so its caches do not stay.
        return
    results = workers.on_cluster(_whole_sample, job.for_cluster(), samples)
    for blocks, summary in tracked(results, "samples", len(samples)):
        summaries |= summary
        replay(summary)
        yield from blocks


def replay(summaries: Summaries) -> None:
    """Log what samples noted out of sight, on a cluster."""
    for name, summary in summaries.items():
        for note in summary["notes"]:
            log.info("%s: %s", name, note)


def _whole_sample(job: TableJob, sample: Sample) -> tuple[list[Block], Summaries]:
    summaries: Summaries = {}
    return list(job.blocks(load_evidence(job.run, sample, quiet=True), summaries)), summaries
