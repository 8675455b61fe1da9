"""`epip train` and `epip update`."""

from dataclasses import replace
from typing import Unpack

from epip.api.models import save_model
from epip.dataset.candidates import candidate_inputs
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.errors import import_extra, unknown
from epip.io.output.atomic import check_output
from epip.io.source import PathLike, as_path
from epip.labels.labelled import label_samples
from epip.labels.labelling import TABLE, CutoffChoice, Labelling, LabelRule
from epip.methods.loading import ModelChoice, open_model
from epip.methods.model import TARGETS, Model, Target
from epip.methods.protocol import Training
from epip.methods.registry import MethodName, method_named


def train(
    *,
    method: MethodName = "boosted",
    target: Target | None = None,
    labels: LabelRule | None = None,
    cutoffs: CutoffChoice = None,
    resolution: int | None = None,
    normalization: str | None = None,
    seed: int = 0,
    output: PathLike | None = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> Model:
    """Train a model on samples that have loops or contacts, or on labelled `pairs`.

    Args:
        method: The learner and its features.
        target: The score to train; `contact`, or `regulation` if the labels come from `pairs`.
        labels: The rule for labels; by default, the one that the samples' files allow.
        cutoffs: Reads from which a pair is positive and under which it is negative, or such a
            pair for each sample.
        resolution: The matrix's bin size.
        normalization: The matrix's balancing vector, or "none".
        seed: Seeds every random choice.
        output: A file to save the model in.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Example:
        In the folder that `epip demo` writes:

        >>> inputs = {"genes": "genes.bed", "samples": "samples.tsv"}
        >>> epip.train(method="paper", cells="resting", **inputs).method
        'paper'
    """
    untrained = Model(method, method_named(method).feature_sets[-1], {})
    return update(
        untrained,
        target=target,
        labels=labels,
        cutoffs=cutoffs,
        resolution=resolution,
        normalization=normalization,
        seed=seed,
        output=output,
        dataset=dataset,
        **inputs,
    )


def update(
    model: ModelChoice,
    *,
    target: Target | None = None,
    labels: LabelRule | None = None,
    cutoffs: CutoffChoice = None,
    resolution: int | None = None,
    normalization: str | None = None,
    seed: int | None = None,
    output: PathLike | None = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> Model:
    """Add members for these samples to a model, leaving its earlier members unchanged.

    `model` is a `Model`, its file, or "shipped", and `output` may be that file. `seed` is by
    default that of the first training. The other arguments are those of `train`.

    Example:
        In the folder that `epip demo` writes:

        >>> inputs = {"genes": "genes.bed", "samples": "samples.tsv"}
        >>> first = epip.train(method="paper", cells="resting", **inputs)
        >>> epip.update(first, cells="stimulated", **inputs).targets["contact"].samples
        ['resting', 'stimulated']
    """
    opened = open_model(model)
    earlier, method = opened.model, opened.method
    command = "update" if earlier.targets else "train"
    seed = _first_seed(earlier) if seed is None else seed
    if target is not None and target not in TARGETS:
        raise unknown("target", target, TARGETS)
    for library in method.libraries:
        import_extra(library, "train")
    dataset = Dataset.open(dataset, inputs)
    if output is not None:
        check_output(as_path(output), (source for _, source in dataset.sources()))
    labelling = Labelling.choose(
        dataset, method.matrix_labels, labels, cutoffs, resolution, normalization
    )
    used = {*method.inputs, *labelling.inputs, *candidate_inputs(dataset, method.pair_rule)}
    dataset = dataset.using(command, used | {"scheduler"})
    target = target or ("regulation" if labelling.rule == TABLE else "contact")
    labelled = label_samples(dataset, labelling, method.pair_rule, method.quota, seed)
    training = Training(earlier.feature_set, seed, dataset.workers)
    ensemble = method.fit(labelled, training, earlier.targets.get(target))
    settings = {"method": method.name, "target": target, "seed": seed, **labelling.options()}
    record = dataset.provenance(command, settings).record()
    record["samples"] = {pairs.name: pairs.sample.journal.summary() for pairs in labelled}
    trained = replace(
        earlier, targets={**earlier.targets, target: ensemble}, history=(*earlier.history, record)
    )
    if output is not None:
        save_model(trained, output)
    return trained


def _first_seed(model: Model) -> int:
    """An update draws as the first training did, so that it equals training on all at once."""
    options = model.history[0].get("options") if model.history else None
    seed = options.get("seed") if isinstance(options, dict) else None
    return seed if isinstance(seed, int) else 0
