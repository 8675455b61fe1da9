"""A sample: a name and its files."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from epip.errors import EpipError, shorten
from epip.io.source import Source
from epip.samples.assays import ASSAYS, STAND_INS

_LONGEST_STEM = 60


@dataclass(frozen=True)
class Sample:
    name: str
    files: Mapping[str, tuple[Source, ...]]
    """By role: an assay, `loops`, `expression` and so on. Several files are replicates."""
    condition: str | None = None
    """Samples of one condition are replicates."""
    batches: Mapping[Source, str] = field(default_factory=dict)
    """The donor or day of each file, for paired designs."""
    size_factors: Mapping[Source, float] = field(default_factory=dict)
    """What each file's counts are to be divided by."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """What the sheet's unused columns say of it, by heading."""
    is_built_in: bool = False
    stand_in: str | None = None
    """The mark whose files are filed under H3K27ac, if the sample has none of that."""

    @classmethod
    def of(cls, name: str, files: Iterable[tuple[str, Source]]) -> "Sample":
        if not name.strip() or re.search(r"[\x00-\x1f\x7f-\x9f]", name):
            raise EpipError(f"The sample name {shorten(name)} is blank or has control characters.")
        by_role: dict[str, tuple[Source, ...]] = {}
        for role, source in files:
            if source not in by_role.get(role, ()):
                by_role[role] = (*by_role.get(role, ()), source)
        marks = (mark for mark in STAND_INS if mark in by_role and "H3K27ac" not in by_role)
        if (stand_in := next(marks, None)) is not None:
            by_role["H3K27ac"] = by_role.pop(stand_in)
        return cls(unicodedata.normalize("NFC", name.strip()), by_role, stand_in=stand_in)

    @property
    def assays(self) -> tuple[str, ...]:
        return tuple(assay for assay in ASSAYS if assay in self.files)

    @property
    def file_stem(self) -> str:
        """The name, made safe as a file name. A changed name gains a hash, so none collide."""
        safe = re.sub(r"^[.\- ]|[^\w.+\- ]", "_", self.name)[:_LONGEST_STEM]
        if safe == self.name:
            return safe
        return f"{safe}-{hashlib.sha256(self.name.encode()).hexdigest()[:8]}"


def name_key(name: str) -> str:
    """Names that differ in case or Unicode form alone are the same sample."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()
