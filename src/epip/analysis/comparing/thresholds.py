"""What counts as a change."""

from dataclasses import dataclass
from math import inf, log2

from epip.errors import EpipError

# The biases of a ChIP or a peak caller repeat in replicates, so a smaller fold is not believed.
_REPLICATED_FOLD = 1.5
_UNREPLICATED_FOLD = 4.0
# edgeR's default for glmTreat. A change must be well past it to be significant.
_NULL_FOLD = 1.2


@dataclass(frozen=True)
class Thresholds:
    fdr: float = 0.05
    min_fold: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.fdr < 1:
            raise EpipError(f"`fdr` is {self.fdr}. Give a rate between 0 and 1, such as 0.05.")
        if self.min_fold is not None and not 1 <= self.min_fold < inf:
            raise EpipError(f"`min_fold` is {self.min_fold}. Give 1 or more, and no logarithm.")

    def log2_fold(self, *, replicated: bool) -> float:
        return log2(self.min_fold or (_REPLICATED_FOLD if replicated else _UNREPLICATED_FOLD))

    @property
    def log2_null(self) -> float:
        """The change that counts are tested against."""
        return log2(min(self.min_fold or inf, _NULL_FOLD))


USUAL = Thresholds()
