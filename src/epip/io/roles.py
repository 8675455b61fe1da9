"""The user's word on which column of a table has which role."""

from collections.abc import Mapping
from dataclasses import dataclass

from epip.errors import unknown

ROLES = (
    *("chrom", "start", "end", "strand", "signal", "tss", "gene", "gene_id", "gene_type", "level"),
    *("sample", "assay", "path", "column", "condition", "batch", "size_factor"),
    *("barcode", "group", "donor", "file", "modality", "log2_change", "fdr", "cluster", "label"),
    *("position", "variant", "pip", "set", "study", "p_value"),
    *("chrom1", "start1", "end1", "chrom2", "start2", "end2"),
)
_OTHER_NAMES = {"name": "gene", "pos": "position", "chr": "chrom"}


@dataclass(frozen=True)
class ColumnRoles:
    """A heading applies to every table that has it. An empty one leaves the role empty."""

    headings: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, given: Mapping[str, str | None] | None) -> "ColumnRoles":
        headings = {}
        for spelled, heading in (given or {}).items():
            role = spelled.strip().lower().replace("-", "_")
            if (role := _OTHER_NAMES.get(role, role)) not in ROLES:
                raise unknown("role in `columns`", spelled, ROLES)
            headings[role] = str(heading or "").strip()
        return cls(tuple(sorted(headings.items())))

    def __bool__(self) -> bool:
        return bool(self.headings)

    def get(self, role: str) -> str | None:
        return dict(self.headings).get(role)


NO_ROLES = ColumnRoles()


def answer(role: str, heading: str = "") -> str:
    """How a message tells the user to name a column."""
    return f"`columns={ {role: heading[:80].replace('`', '')}!r}`"
