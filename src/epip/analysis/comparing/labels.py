"""Ask about a sheet's unused columns, where they could be the conditions or the batches."""

from collections.abc import Sequence

from epip.io.roles import ColumnRoles
from epip.io.tables.layout import header_key
from epip.io.tables.table import question
from epip.samples.sample import Sample


def ask_about_labels(sheet: object, samples: Sequence[Sample], roles: ColumnRoles) -> None:
    repeated = {
        heading: labels
        for heading in samples[0].labels
        if all(labels := [sample.labels.get(heading) for sample in samples])
        and 1 < len(set(labels)) < len(samples)
    }
    # Replicates' numbers repeat too, but pair nothing, so they are offered last.
    numbering = [heading for heading in repeated if header_key(heading).count("rep")]
    telling = [heading for heading in repeated if heading not in numbering]
    conditions = [sample.condition for sample in samples]
    if not any(conditions):
        if repeated and roles.get("condition") is None:
            what = "the conditions, whose samples are replicates"
            raise question(sheet, "condition", [*telling, *numbering], what)
    elif roles.get("batch") is None and not any(sample.batches for sample in samples):
        shared = [
            heading
            for heading in telling
            if len(set(zip(repeated[heading], conditions, strict=True)))
            > max(len(set(repeated[heading])), len(set(conditions)))
        ]
        if shared:
            raise question(sheet, "batch", shared, "donors or days that the conditions share")
