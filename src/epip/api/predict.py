"""`epip predict`."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import polars as pl

from epip.analysis.pair_tables import TableJob, stream_table
from epip.dataset.candidates import PairRule, candidate_chromosomes, candidate_inputs
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.execution.batches import write_folder
from epip.io.output.destination import Output
from epip.io.output.links import Format
from epip.io.source import as_path
from epip.methods.links import called_links, links_table
from epip.methods.loading import ModelChoice, open_model
from epip.methods.model import Model, Target
from epip.methods.registry import scorer_for
from epip.pairs import Pairs
from epip.progress import log
from epip.samples.loaded import LoadedSample


@dataclass(frozen=True)
class _Scores:
    model: Model
    pair_rule: PairRule
    keep_all: bool

    def for_sample(self, dataset: Dataset, sample: LoadedSample) -> Callable[[Pairs], pl.DataFrame]:
        scorer = scorer_for(self.model, sample)
        scorer.announce(candidate_chromosomes(dataset, sample))
        return partial(links_table if self.keep_all else called_links, scorer, sample=sample.name)


def predict(
    *,
    model: ModelChoice = None,
    output: Output = None,
    all_pairs: bool = False,
    score: Target | None = None,
    format: str | None = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Score each sample's enhancer-gene pairs.

    Args:
        model: A `Model` or its file; by default, the shipped model.
        output: A file or binary stream to write to, or a folder for a file a sample.
        all_pairs: Keep every pair, not just the called ones.
        score: Give only this score, which is faster; by default, both.
        format: The format of `output`, where its suffix does not say.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        The links or, with `output`, a row of counts for each sample.

    Example:
        In the folder that `epip demo` writes:

        >>> links = epip.predict(genes="genes.bed", samples="samples.tsv")
        >>> links.filter("regulation_call")["sample"].unique().sort().to_list()
        ['resting', 'stimulated']
    """
    opened = open_model(model)
    opened = opened if score is None else replace(opened, model=opened.model.only(score))
    folder = _folder(output)
    path = Path(output) if isinstance(output, str | os.PathLike) and folder is None else None
    form = None if output is None else Format.choose(path, format, links=True)
    if output is None and format is not None:
        log.warning("`format` is not used without `output`")
    dataset, rule = Dataset.open(dataset, inputs), opened.method.pair_rule
    used = {*opened.inputs, *candidate_inputs(dataset, rule), "scheduler"}
    dataset = dataset.using("predict", used)
    keep_all = all_pairs or dataset.pairs is not None
    options = {"all": keep_all, "score": score}
    scores = _Scores(opened.model, rule, keep_all)
    job = TableJob(dataset, scores, form, "predict", options, opened.checksum, not keep_all)
    if folder is None or form is None:
        return stream_table(job, dataset.samples, dataset.destination(output, opened.files))
    names = {sample.name: sample.file_stem + form.suffix for sample in dataset.samples}
    read = [*(source for _, source in dataset.sources()), *opened.files]
    return write_folder(job, folder, names, read, dataset.workers)


def _folder(output: Output) -> Path | None:
    if not isinstance(output, str | os.PathLike):
        return None
    path = as_path(output)
    return path if os.fspath(output).endswith(("/", os.sep)) or path.is_dir() else None
